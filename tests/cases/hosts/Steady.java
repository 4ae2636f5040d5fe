import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** The 8 MB that a healthy service needs. Some of it looks like a leak, but none of it grows. */
class Steady {
    record Product(int id, String name, byte[] thumbnail) {}
    record Visit(int id, String address) {}

    static final Map<Integer, Product> products = new HashMap<>();
    static final Map<String, String> translations = new ConcurrentHashMap<>();
    static final Deque<Visit> recentVisits = new ArrayDeque<>();
    static final List<Supplier<String>> routes = new ArrayList<>();

    static void load() {
        for (int id = 0; id < 1500; id++) {
            products.put(id, new Product(id, Rounds.text(24), Rounds.bytes(1900)));
            translations.put(Rounds.text(24), Rounds.text(1400));
            recentVisits.add(new Visit(id, Rounds.text(1200)));
        }
        for (int i = 0; i < 40; i++) {
            String template = Rounds.text(30_000);
            routes.add(() -> template);
        }
    }
}
