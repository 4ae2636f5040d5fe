// Leaks inside code that the program only uses: Netty, and the JDK's logging. It writes 1.hprof and
// 2.hprof.
import com.sun.management.HotSpotDiagnosticMXBean;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.util.AttributeKey;
import io.netty.util.HashedWheelTimer;
import java.lang.management.ManagementFactory;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;

public class Frameworks {
    static class Job extends StreamHandler {
        final byte[] data = bytes();
    }

    static final HashedWheelTimer timer = new HashedWheelTimer(1, TimeUnit.MILLISECONDS, 1);
    static final EmbeddedChannel unflushed = new EmbeddedChannel(), watched = new EmbeddedChannel(),
                                 labelled = new EmbeddedChannel();

    static byte[] bytes() {
        byte[] data = new byte[8000];
        new Random().nextBytes(data);
        return data;
    }

    static void step(int number) {
        Job timed = new Job(), watcher = new Job(), second = new Job();
        timer.newTimeout(timeout -> timed.flush(), 1, TimeUnit.DAYS);
        unflushed.write(Unpooled.wrappedBuffer(bytes()));
        watched.closeFuture().addListener(future -> watcher.equals(second));
        labelled.attr(AttributeKey.valueOf("job" + number)).set(new Job());
        Logger.getLogger("").addHandler(new Job());
    }

    public static void main(String[] arguments) throws Exception {
        for (int dump = 1, number = 0; dump <= 2; dump++) {
            while (number < 200 * dump * dump) step(number++);
            // The timer's thread has then moved every earlier timeout from its queue to the wheel.
            var moved = new java.util.concurrent.CountDownLatch(1);
            timer.newTimeout(timeout -> moved.countDown(), 5, TimeUnit.MILLISECONDS);
            moved.await();
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(dump + ".hprof", true);
        }
        System.exit(0);
    }
}
