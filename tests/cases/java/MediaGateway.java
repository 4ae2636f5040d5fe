// Report: RestComm/media-core#356
// Bug: A cancelled task stays in a scheduled executor's queue until its delay is over.
// Holder: Transactions.scheduler
// Cause: cancel | setRemoveOnCancelPolicy
import java.util.concurrent.*;

class MediaGateway {
    static class Transactions {
        final ScheduledThreadPoolExecutor scheduler = new ScheduledThreadPoolExecutor(1);

        Transactions() {
            scheduler.setRemoveOnCancelPolicy(Rounds.FIXED);
        }

        void execute(int id) {
            Future<?> timeout = scheduler.schedule(() -> id, 1, TimeUnit.HOURS);
            timeout.cancel(false);
        }
    }

    static final Transactions transactions = new Transactions();

    static void round() {
        for (int i = 0; i < 30_000; i++) transactions.execute(Rounds.nextId());
    }
}
