// Report: line/armeria#3138
// Bug: A static map has classes as its keys, so it pins the loader of every app that has gone.
// Holder: Resolver.parameterCounts
// Cause: loader
// Innocent: Service.PAGES
import java.util.*;
import java.util.concurrent.*;

class AnnotatedRoutes {
    public static class Service {
        static final List<String> PAGES = new ArrayList<>();

        static {
            for (int i = 0; i < 200; i++) PAGES.add(Rounds.text(3000));
        }
    }

    static class Resolver {
        static final Map<Class<?>, Integer> parameterCounts =
                Rounds.FIXED ? new WeakHashMap<>() : new ConcurrentHashMap<>();

        static int resolve(Class<?> type) {
            return parameterCounts.computeIfAbsent(type, key -> key.getFields().length);
        }
    }

    static void round() throws Exception {
        for (int i = 0; i < 5; i++) {
            try (var loader = Rounds.newLoader()) {
                Resolver.resolve(Class.forName("AnnotatedRoutes$Service", true, loader));
            }
        }
    }
}
