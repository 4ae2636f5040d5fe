// java Folds: dumps a heap with a type of its own in each kind of collection, and in a local.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.*;
import java.util.concurrent.*;

public class Folds {
    static final class InList {}
    static final class InLinked {}
    static final class InMap {}
    static final class InTree {}
    static final class InSet {}
    static final class InOwnArray {}
    static final class Row { byte[] cells = new byte[2000]; }
    static final class Ring { Object[] elements = new Object[100]; }

    static final List<InList> list = Collections.synchronizedList(new ArrayList<>());
    static final List<InLinked> linked = new LinkedList<>();
    static final Map<Integer, InMap> map = new LinkedHashMap<>();
    static final Map<Integer, InTree> tree = new TreeMap<>();
    static final Set<InSet> set = ConcurrentHashMap.newKeySet();
    static final Ring ring = new Ring();

    static final CountDownLatch filled = new CountDownLatch(1);

    static void export() {
        List<Row> rows = new ArrayList<>();
        for (int i = 0; i < 3000; i++) rows.add(new Row());
        filled.countDown();
        rows.forEach(row -> { while (true) java.util.concurrent.locks.LockSupport.park(); }); // waits
    }

    static void fill() {
        for (int i = 0; i < 100; i++) {
            list.add(new InList());
            linked.add(new InLinked());
            map.put(i, new InMap());
            tree.put(i, new InTree());
            set.add(new InSet());
            ring.elements[i] = new InOwnArray();
        }
    }

    public static void main(String[] arguments) throws Exception {
        fill();
        Thread worker = new Thread(Folds::export, "export-worker-7");
        worker.setDaemon(true);
        worker.start();
        filled.await();
        while (Arrays.stream(worker.getStackTrace()).noneMatch(f -> f.getMethodName().equals("park")))
            Thread.sleep(5);
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap("folds.hprof", true);
    }
}
