// Writes before.hprof, then local.hprof with a thread-local that fills on four pooled threads, and
// then direct.hprof with 48 MB in direct buffers and as much again in slices of them.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

public class Causes {
    static class Header {
        final byte[] buffer = new byte[20_000];
    }

    static final ThreadLocal<List<Header>> SEEN = ThreadLocal.withInitial(ArrayList::new);
    static final List<ByteBuffer> frames = new ArrayList<>();

    static void dump(String name) throws Exception {
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(name, true);
    }

    public static void main(String[] arguments) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(4);
        for (int i = 0; i < 240; i++) {
            pool.submit(() -> SEEN.get().add(new Header())).get();
            if (i == 39) dump("before.hprof");
        }
        dump("local.hprof");
        for (int i = 0; i < 48; i++) {
            ByteBuffer frame = ByteBuffer.allocateDirect(1 << 20);
            frames.add(frame);
            frames.add(frame.slice());
        }
        dump("direct.hprof");
        pool.shutdown();
    }
}
