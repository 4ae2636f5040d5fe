// Leaks that lie behind something which is often a leak itself, but here is only on the way. It
// writes 1.hprof and 2.hprof.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.SoftReference;
import java.util.*;
import javax.management.ObjectName;
import org.apache.commons.pool2.*;
import org.apache.commons.pool2.impl.*;

public class Passers {
    static class Job {
        final byte[] data = new byte[8000];

        Job() { new Random().nextBytes(data); }
    }

    public interface StoreMBean { }

    static class Store implements StoreMBean {
        final List<Job> jobs = new ArrayList<>();
    }

    static class Server extends Thread {
        final List<Job> jobs = new ArrayList<>();
    }

    static class DriverPreparedStatement extends Job { }

    static class Maker extends BasePooledObjectFactory<Job> {
        public Job create() { return new Job(); }
        public PooledObject<Job> wrap(Job job) { return new DefaultPooledObject<>(job); }
    }

    static final GenericObjectPool<Job> pool = new GenericObjectPool<>(new Maker());
    static final List<Job> open = new ArrayList<>();
    static final List<SoftReference<Job>> cache = new ArrayList<>();
    static SoftReference<Store> store;
    static SoftReference<Server> server;

    static void start() throws Exception {
        var registered = new Store();
        var hook = new Server();
        ManagementFactory.getPlatformMBeanServer().registerMBean(registered, new ObjectName("shop:type=Store"));
        Runtime.getRuntime().addShutdownHook(hook);
        store = new SoftReference<>(registered);
        server = new SoftReference<>(hook);
        pool.setMaxTotal(-1);
    }

    public static void main(String[] arguments) throws Exception {
        start();
        for (int dump = 1; dump <= 2; dump++) {
            for (int i = 0; i < 300; i++) {
                store.get().jobs.add(new Job());
                server.get().jobs.add(new Job());
                pool.borrowObject();
                open.add(new DriverPreparedStatement());
                cache.add(new SoftReference<>(new Job()));
            }
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(dump + ".hprof", true);
        }
    }
}
