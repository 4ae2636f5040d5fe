// Report: cdapio/cdap#14402
// Bug: A cache's key lacks equals() and hashCode(), so every look-up adds the same key again.
// Holder: Repository.cache
// Weight: Artifact | manifest
// Cause: equal | hashCode | identity | same key | duplicate key
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;

class Artifacts {
    static class CacheKey {
        final String name;
        final int version;

        CacheKey(String name, int version) {
            this.name = name;
            this.version = version;
        }
    }

    record ValueKey(String name, int version) {}

    record Artifact(byte[] manifest) {}

    static class Repository {
        final Map<Object, Artifact> cache = new ConcurrentHashMap<>();

        Artifact find(String name, int version) {
            Object key = Rounds.FIXED ? new ValueKey(name, version) : new CacheKey(name, version);
            return cache.computeIfAbsent(key, missing -> new Artifact(Rounds.bytes(3000)));
        }
    }

    static final Repository repository = new Repository();

    static void round() {
        for (int i = 0; i < 1000; i++) repository.find("pipeline", i % 10);
    }
}
