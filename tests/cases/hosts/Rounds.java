import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** Calls a case's static round() three times, and dumps the heap after each. */
public class Rounds {
    public static final boolean FIXED = "fixed".equals(System.getenv("CASE_VARIANT"));
    private static final AtomicInteger lastId = new AtomicInteger();

    public static int nextId() {
        return lastId.incrementAndGet();
    }

    /** Contents are random, so that no case has duplicates by accident. */
    public static byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        ThreadLocalRandom.current().nextBytes(bytes);
        return bytes;
    }

    public static String text(int length) {
        return HexFormat.of().formatHex(bytes(length / 2));
    }

    /** Returns a loader that defines the case's classes afresh, as a server's does for an app. */
    public static URLClassLoader newLoader() {
        URL classes = Rounds.class.getProtectionDomain().getCodeSource().getLocation();
        return new URLClassLoader(new URL[] {classes}, ClassLoader.getPlatformClassLoader());
    }

    private static long liveBytes() throws InterruptedException {
        System.gc();
        Thread.sleep(100); // Finalizers and cleaners run meanwhile.
        System.gc();
        long bytes = 0;
        for (var pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getCollectionUsage() != null) bytes += pool.getCollectionUsage().getUsed();
        }
        for (var pool : ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class)) {
            bytes += pool.getMemoryUsed();
        }
        return bytes;
    }

    public static void main(String[] arguments) throws Exception {
        var diagnostics = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        boolean dumps = !"none".equals(System.getenv("CASE_DUMPS"));
        Steady.load();
        Method round = Class.forName(arguments[0]).getDeclaredMethod("round");
        if (dumps) System.out.println("before the first round: " + liveBytes());
        for (int number = 1; number <= 3; number++) {
            round.invoke(null);
            if (!dumps) continue;
            System.out.println("live " + liveBytes());
            diagnostics.dumpHeap(number + ".hprof", true);
        }
        System.out.println("done");
    }
}
