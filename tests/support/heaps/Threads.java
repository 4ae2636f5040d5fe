// java Threads FILE: parks threads that hold known amounts, leaks class loaders, prints what
// `jcmd Thread.print` says of itself, and dumps its heap. It has virtual threads if the JDK does.
// `java Threads oom` runs out of memory while a list grows.
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

public class Threads {
    static final int MB = 1 << 20, VIRTUAL_THREADS = 300;
    static final CountDownLatch never = new CountDownLatch(1);
    static final ThreadLocal<byte[]> context = new ThreadLocal<>();
    static final List<Thread> started = new ArrayList<>();
    static final List<Object> leaked = new ArrayList<>();
    static volatile byte[] global = new byte[8 * MB];

    static class Box {
        final Object content;

        Box(Object content) {
            this.content = content;
        }
    }

    public static class Plugin {
        static final byte[] CATALOG = new byte[MB];
        static final Class<?> UNUSED = Unused.class;
    }

    static class Unused {}

    static void hold(Object first, Object second) {
        try {
            never.await();
        } catch (InterruptedException e) {
            leaked.add(first);
            leaked.add(second);
        }
    }

    // This frame keeps 4 MB, although inner() refers to that array too, and not through the box.
    static void outer() {
        context.set(new byte[MB]);
        Box box = new Box(new byte[4 * MB]);
        descend(30, box.content);
        leaked.add(box);
    }

    static void descend(int depth, Object passed) {
        if (depth == 0) {
            inner(passed);
        } else {
            descend(depth - 1, passed);
        }
    }

    // This one keeps 2 MB, which neither of its two boxes retains alone.
    static void inner(Object passed) {
        Box one = new Box(new byte[2 * MB]), other = new Box(one.content);
        byte[] notOurs = global;
        hold(passed, notOurs);
        leaked.add(one);
        leaked.add(other);
    }

    static void handle() {
        long[] body = new long[1000];
        hold(null, null);
        leaked.add(body);
    }

    static void export() {
        List<Object> rows = new ArrayList<>();
        while (true) {
            rows.add(never);
        }
    }

    static void start(Runnable task, String name) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        thread.start();
        started.add(thread);
    }

    static void startVirtualThreads() throws Exception {
        for (java.lang.reflect.Method method : Thread.class.getMethods()) {
            if (method.getName().equals("startVirtualThread")) {
                for (int i = 0; i < VIRTUAL_THREADS; i++) {
                    started.add((Thread) method.invoke(null, (Runnable) Threads::handle));
                }
                Thread ended = (Thread) method.invoke(null, (Runnable) () -> {});
                ended.join();
                leaked.add(ended);
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("oom")) {
            global = new byte[24 * MB];
            start(() -> hold(take(), null), "hoarder");
            while (global != null) {
                Thread.yield();
            }
            new Thread(Threads::export, "exporter").start();
            return;
        }
        URL[] classPath = {Threads.class.getProtectionDomain().getCodeSource().getLocation()};
        for (int i = 0; i < 3; i++) {
            leaked.add(new URLClassLoader(classPath, null).loadClass("Threads$Plugin").getConstructor().newInstance());
        }
        leaked.add(new URLClassLoader(classPath, null));

        start(Threads::outer, "worker");
        start(() -> hold(null, null), "idle");
        startVirtualThreads();
        for (Thread thread : started) {
            while (thread.getState() != Thread.State.WAITING) {
                Thread.yield();
            }
        }
        String pid = ManagementFactory.getRuntimeMXBean().getName().split("@")[0];
        new ProcessBuilder("jcmd", pid, "Thread.print").inheritIO().start().waitFor();
        ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class)
                .dumpHeap(arguments[0], true);
    }

    static byte[] take() {
        byte[] taken = global;
        global = null;
        return taken;
    }
}
