// java Leaks KIND FILE: leaks in one of several ways, or not at all, and dumps its heap.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.*;
import java.util.concurrent.*;

public class Leaks {
    static final int COUNT = 8000;

    static final class Item { byte[] data = new byte[200]; }
    static final class MapOwner { Map<String, Item> byName = new ConcurrentHashMap<>(); }
    static final class LruOwner { Map<Integer, Item> recent = new LinkedHashMap<>(); }
    static final class TreeOwner { Map<Integer, Item> sorted = new TreeMap<>(); }
    static final class Bus { List<Runnable> listeners = new ArrayList<>(); }
    static final class RequestLog { List<Item> items = new ArrayList<>(); }
    static final class Backlog { Queue<Item> waiting = new LinkedList<>(); }
    static final class Step { Step previous; Item item = new Item(); }
    static final class History { Step last; }
    static final class Transcript { StringBuilder text = new StringBuilder(); }
    static final class Tenant { List<Item> items = new ArrayList<>(); }
    static final class Application { Object part; }

    static final ThreadLocal<RequestLog> log = ThreadLocal.withInitial(RequestLog::new);
    static final Application application = new Application();
    static Set<Item> bare;
    static List<String> secrets = new ArrayList<>();
    static Object[] sparse;

    static Object build(String kind) {
        MapOwner map = new MapOwner();
        LruOwner lru = new LruOwner();
        TreeOwner tree = new TreeOwner();
        Bus bus = new Bus();
        Backlog backlog = new Backlog();
        History history = new History();
        Transcript transcript = new Transcript();
        List<Tenant> tenants = new ArrayList<>();
        for (int i = 0; i < 100; i++) tenants.add(new Tenant());
        bare = new HashSet<>();
        for (int i = 0; i < COUNT; i++) {
            Item item = new Item();
            switch (kind) {
                case "map" -> map.byName.put("name" + i, item);
                case "lru" -> lru.recent.put(i * 7919, item);
                case "tree" -> tree.sorted.put(i, item);
                case "listeners" -> bus.listeners.add(() -> item.data[0]++);
                case "thread-local" -> log.get().items.add(item);
                case "linked" -> backlog.waiting.add(item);
                case "chain" -> { Step step = new Step(); step.previous = history.last; history.last = step; }
                case "buffer" -> transcript.text.append("x".repeat(300));
                case "tenant" -> tenants.get(i % 20 == 0 ? i % 100 : 42).items.add(item);
                case "bare" -> bare.add(item);
                default -> { }
            }
        }
        return new Object[] { map, lru, tree, bus, backlog, history, transcript, tenants };
    }

    /** With several KIND FILE pairs, dumps each in turn. */
    public static void main(String[] arguments) throws Exception {
        String secret = new StringBuilder("2retnuh-terces-detnalp").reverse().toString();
        for (int i = 0; i < 500; i++) secrets.add(new String(secret.toCharArray()));
        for (int i = 0; i < 400; i++) secrets.add(new String("\u03c0\u03b9\u03c3\u03c4\u03cc".toCharArray()));
        sparse = new Object[10000];
        sparse[5] = application;
        for (int i = 0; i < arguments.length; i += 2) {
            log.remove();
            application.part = build(arguments[i]);
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(arguments[i + 1], true);
        }
    }
}
