// java Details FILE: dumps a heap with known arrays, threads and class loaders, and prints the stack
// of its worker thread as "function file line". `java Details oom` runs out of memory on a thread.
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

public class Details {
    static final int SLOTS = 20000;

    // Each slot's array is 8 bytes longer for each step of its index modulo 50, which shows the
    // index in the object's size. Every seventh slot stays empty.
    static final long[][] table = new long[SLOTS][];
    static final List<Object> twins = new ArrayList<>();
    static final CountDownLatch waiting = new CountDownLatch(1);

    public static class Twin {}

    static class OuterLocal {}

    static class InnerLocal {}

    static void outer() {
        OuterLocal local = new OuterLocal();
        inner();
        twins.add(local);
    }

    static void inner() {
        InnerLocal local = new InnerLocal();
        waiting.countDown();
        try {
            Thread.sleep(Long.MAX_VALUE);
        } catch (InterruptedException e) {
            twins.add(local);
        }
    }

    static void exhaust() {
        List<long[]> all = new ArrayList<>();
        while (true) {
            all.add(new long[1 << 20]);
        }
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("oom")) {
            new Thread(Details::exhaust, "greedy").start();
            return;
        }
        // The slots are filled in another order than their own, so that addresses do not follow it.
        for (int step = 0; step < SLOTS; step++) {
            int index = step * 7919 % SLOTS;
            table[index] = index % 7 == 0 ? null : new long[index % 50];
        }
        URL[] classPath = {Details.class.getProtectionDomain().getCodeSource().getLocation()};
        for (int count = 1; count <= 2; count++) {
            Class<?> twin = new URLClassLoader(classPath, null).loadClass("Details$Twin");
            for (int i = 0; i < count; i++) {
                twins.add(twin.getConstructor().newInstance());
            }
        }

        Thread worker = new Thread(Details::outer, "worker-\u03c0");
        worker.setDaemon(true);
        worker.start();
        waiting.await();
        while (worker.getState() != Thread.State.TIMED_WAITING) {
            Thread.yield();
        }
        for (StackTraceElement frame : worker.getStackTrace()) {
            System.out.println(frame.getClassName() + "." + frame.getMethodName() + " "
                    + frame.getFileName() + " " + Math.max(frame.getLineNumber(), 0));
        }
        ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class)
                .dumpHeap(arguments[0], true);
    }
}
