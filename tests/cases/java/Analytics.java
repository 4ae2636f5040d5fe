// Report: brsanthu/google-analytics-java#31
// Bug: Hits are posted faster than they are sent, and the executor's queue has no bound.
// Holder: Tracker.sender
// Weight: Hit | parameters
// Cause: backlog | faster than | keep up | waiting to run | wait to run | bounded queue
import java.util.concurrent.*;

class Analytics {
    static final CountDownLatch slowServer = new CountDownLatch(1);

    record Hit(String parameters) implements Callable<Void> {
        public Void call() throws InterruptedException {
            slowServer.await();
            return null;
        }
    }

    static class Tracker {
        final ExecutorService sender = new ThreadPoolExecutor(1, 1, 5, TimeUnit.MINUTES,
                new LinkedBlockingDeque<>(Rounds.FIXED ? 50 : Integer.MAX_VALUE),
                new ThreadPoolExecutor.DiscardPolicy());
    }

    static final Tracker tracker = new Tracker();

    static void round() {
        for (int i = 0; i < 3000; i++) tracker.sender.submit(new Hit(Rounds.text(900)));
    }
}
