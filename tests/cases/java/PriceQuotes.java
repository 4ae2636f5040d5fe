// Report: ben-manes/caffeine#600
// Bug: A key is changed after it is stored, so eviction no longer finds its entry.
// Holder: BoundedCache.entries
// Weight: Quote | breakdown
// Innocent: BoundedCache.evictionOrder
import java.util.*;

class PriceQuotes {
    record Query(int customer, List<String> options) {}

    record Quote(String breakdown) {}

    static class BoundedCache {
        final Map<Query, Quote> entries = new HashMap<>();
        final Queue<Query> evictionOrder = new ArrayDeque<>();

        void put(Query query, Quote quote) {
            entries.put(query, quote);
            evictionOrder.add(query);
            if (evictionOrder.size() > 100) entries.remove(evictionOrder.remove());
        }
    }

    static final BoundedCache cache = new BoundedCache();

    static void round() {
        for (int i = 0; i < 1000; i++) {
            List<String> options = new ArrayList<>(List.of("express"));
            Query query = new Query(Rounds.nextId(), Rounds.FIXED ? List.copyOf(options) : options);
            cache.put(query, new Quote(Rounds.text(3000)));
            options.add("quoted");
        }
    }
}
