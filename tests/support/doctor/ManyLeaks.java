// Many leaks at once, each with a holder of its own. The first group grows between 1.hprof and
// 2.hprof, and the second between 2.hprof and 3.hprof.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.Cleaner;
import java.util.*;
import java.util.concurrent.*;

public class ManyLeaks {
    static final Random random = new Random(1);

    static class Job extends TimerTask {
        final byte[] data = new byte[32_000];

        Job() { random.nextBytes(data); }

        public void run() {}

        class Receipt {
            Job job() { return Job.this; }
        }
    }

    enum Status { OPEN, CLOSED }

    static class Session extends Job {
        Status status = Status.CLOSED;
    }

    static class SaveListener extends Job {}

    static class Mapping extends Job {}

    static class Tag {
        final String name = "tag " + random.nextInt(4);
        final byte[] padding = new byte[32];
    }

    static class Worker extends Thread {
        final Job job = new Job();
    }

    static final Timer timer = new Timer(true);
    static final ScheduledExecutorService repeating = new ScheduledThreadPoolExecutor(1) {};
    static final ScheduledExecutorService delaying = Executors.newScheduledThreadPool(1);
    static final ForkJoinPool busy = new ForkJoinPool(1);
    static final Cleaner cleaner = Cleaner.create();
    static final Map<Job, Job> interned = new WeakHashMap<>();
    static final Map<Object, Job> notes = new WeakHashMap<>();
    static final List<Object> noteKeys = new ArrayList<>();
    static final Map<Integer, CompletableFuture<Void>> calls = new HashMap<>();
    static final Map<Integer, Session> sessions = new HashMap<>();
    static final Map<Job, Integer> attached = new HashMap<>();
    static final Map<Integer, List<Job>> rooms = new HashMap<>();
    static final Set<Tag> tags = new HashSet<>();
    static final Set<Job> seen = new HashSet<>();
    static final List<Object> workers = new ArrayList<>(), pages = new ArrayList<>(),
        receipts = new ArrayList<>(), onSave = new ArrayList<>(), labels = new ArrayList<>();
    static final StringBuilder log = new StringBuilder();

    static void times(int count, Runnable step) {
        for (int i = 0; i < count; i++) step.run();
    }

    static void runWorker() {
        Worker worker = new Worker();
        worker.start();
        while (worker.isAlive()) Thread.yield();
        workers.add(worker);
    }

    static void await() {
        calls.computeIfAbsent(calls.size(), id -> new CompletableFuture<>()).thenRun(new Job());
    }

    static void register() {
        Mapping mapping = new Mapping();
        cleaner.register(mapping, () -> mapping.run());
    }

    static void waiting() {
        timer.schedule(new Job(), 3_600_000);
        repeating.scheduleAtFixedRate(new Job(), 1, 1, TimeUnit.HOURS);
        delaying.schedule(new Job(), 1, TimeUnit.HOURS);
        busy.execute(new Job());
        await();
        register();
        runWorker();
        Job job = new Job();
        interned.put(job, job);
        noteKeys.add(new Object());
        notes.put(noteKeys.get(noteKeys.size() - 1), new Job());
    }

    static void containers() {
        sessions.put(sessions.size(), new Session());
        attached.put(new Job(), 0);
        seen.add(new Job());
        onSave.add(new SaveListener());
        receipts.add(new Job().new Receipt());
        pages.add(new ArrayList<>(List.of(0, new Job())).subList(0, 1));
        log.append("x".repeat(32_000));
        times(400, () -> rooms.put(rooms.size(), new ArrayList<>()));
        times(200, () -> tags.add(new Tag()));
        times(250, () -> labels.add(new Tag()));
    }

    static void dump(int number) throws Exception {
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(number + ".hprof", true);
    }

    public static void main(String[] arguments) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            error.printStackTrace();
            System.exit(1);
        });
        busy.execute(new Semaphore(0)::acquireUninterruptibly);
        times(30, ManyLeaks::waiting);
        times(30, ManyLeaks::containers);
        dump(1);
        times(90, ManyLeaks::waiting);
        noteKeys.clear();
        dump(2);
        times(90, ManyLeaks::containers);
        dump(3);
        System.exit(0);
    }
}
