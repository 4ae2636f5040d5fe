// java Holders: dumps its heap into the current folder, with holders that are easy to get wrong.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.*;
import java.util.concurrent.*;

public class Holders {
    static final class Cached { byte[] data = new byte[1000]; }
    static final class Dropped { byte[] data = new byte[1000]; }

    /** The JVM keeps these values in a field of java.lang.Class that no dump has. */
    static final ClassValue<List<Cached>> cache = new ClassValue<>() {
        protected List<Cached> computeValue(Class<?> key) { return new ArrayList<>(); }
    };

    /** Each copy has a catalog of a fixed size, and leaks through the threads that ran it. */
    public static class App implements Runnable {
        static final class Context {}
        static final class Product { byte[] picture = new byte[1000]; }

        static final ThreadLocal<Context> context = new ThreadLocal<>();
        static final List<Product> catalog = new ArrayList<>();
        static { for (int i = 0; i < 1000; i++) catalog.add(new Product()); }

        public void run() { context.set(new Context()); }
    }

    static void dump(String name, boolean collectFirst) throws Exception {
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(name, collectFirst);
    }

    static void deploy(List<ExecutorService> threads) throws Exception {
        URL classes = Holders.class.getProtectionDomain().getCodeSource().getLocation();
        try (URLClassLoader loader = new URLClassLoader(new URL[] { classes }, null)) {
            Runnable app = (Runnable) loader.loadClass("Holders$App").getConstructor().newInstance();
            for (ExecutorService thread : threads) thread.submit(app).get();
        }
    }

    public static void main(String[] arguments) throws Exception {
        List<ExecutorService> threads = new ArrayList<>();
        for (int i = 0; i < 4; i++) threads.add(Executors.newSingleThreadExecutor());
        for (int count = 1; count <= 4; count++) {
            deploy(threads);
            if (count == 1 || count == 4) dump("deployed" + count + ".hprof", true);
        }
        threads.forEach(ExecutorService::shutdown);

        for (int i = 0; i < 3000; i++) cache.get(String.class).add(new Cached());
        dump("collected.hprof", true);
        for (int i = 0; i < 500; i++) new Dropped().hashCode();
        dump("uncollected.hprof", false);
    }
}
