// Report: micrometer-metrics/micrometer#3038
// Bug: A tag has a different value in every request, so the registry gains a meter for each.
// Holder: Registry.meters
// Weight: Meter | MeterId | Tag
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

class RequestMetrics {
    record Tag(String key, String value) {}

    record MeterId(String name, List<Tag> tags) {}

    record Meter(MeterId id, LongAdder count) {}

    static class Registry {
        final Map<MeterId, Meter> meters = new ConcurrentHashMap<>();

        void count(String name, Tag tag) {
            MeterId id = new MeterId(name, List.of(tag));
            meters.computeIfAbsent(id, key -> new Meter(key, new LongAdder())).count().increment();
        }
    }

    static final Registry registry = new Registry();

    static void round() {
        for (int i = 0; i < 10_000; i++) {
            String order = Rounds.FIXED ? "{id}" : Rounds.text(64);
            registry.count("requests", new Tag("uri", "/orders/" + order));
        }
    }
}
