// Makes one kind of leak after another, and writes NAME.hprof of each before it lets go of it.
// Last come two-1.hprof and two-2.hprof, between which two unrelated holders grow.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.util.*;
import java.util.concurrent.*;

public class Patterns {
    static final Random random = new Random(1);

    static class Load {
        final byte[] data = new byte[10_000];
        Object link;

        Load(Object link) {
            this.link = link;
            random.nextBytes(data);
        }
    }

    static class Key {
        final String name;

        Key(int number) { name = "key " + number; }
    }

    static class Table extends HashMap<Object, Load> {}

    static class Note extends WeakReference<Object> {
        final Load load = new Load(null);

        Note() { super(new Object()); }
    }

    static class Tick extends TimerTask {
        final Load load = new Load(null);

        public void run() {}
    }

    static Object held;
    static final List<Load> orders = new ArrayList<>();
    static final Map<Integer, Load> sessions = new HashMap<>();

    static void dump(String name) throws Exception {
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(name + ".hprof", true);
    }

    @SuppressWarnings("unchecked")
    static <T> void leak(String name, T holder, java.util.function.ObjIntConsumer<T> add) throws Exception {
        held = holder;
        for (int i = 0; i < 400; i++) add.accept((T) held, i);
        dump(name);
        if (held instanceof Timer timer) timer.cancel();
        held = null;
    }

    public static void main(String[] arguments) throws Exception {
        leak("equal-keys", new Table(), (map, i) -> map.put(new Key(i % 10), new Load(null)));
        leak("map", new Table(), (map, i) -> map.put(new Key(i), new Load(null)));
        leak("queue", new ConcurrentLinkedQueue<Load>(), (queue, i) -> queue.add(new Load(null)));
        leak("chain", new Load(null), (last, i) -> held = new Load(last));
        leak("cleared-references", new ArrayList<Note>(), (list, i) -> list.add(new Note()));
        leak("weak-map", new WeakHashMap<Key, Load>(), (map, i) -> {
            Key key = new Key(i);
            map.put(key, new Load(key));
        });
        leak("pending-future", new CompletableFuture<Void>(), (future, i) -> future.thenRun(new Tick()));
        leak("cancelled-tasks", new Timer(true), (timer, i) -> {
            Tick tick = new Tick();
            timer.schedule(tick, 3_600_000 + i);
            if (i > 0) tick.cancel();
        });
        for (int round = 1; round <= 2; round++) {
            for (int i = 0; i < 300; i++) orders.add(new Load(null));
            for (int i = 0; i < 200; i++) sessions.put(sessions.size(), new Load(null));
            dump("two-" + round);
        }
    }
}
