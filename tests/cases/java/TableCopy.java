// Report: amazon-archives/dynamodb-import-export-tool#6
// Bug: Work goes through an ExecutorCompletionService that nobody takes the results from.
// Holder: Uploader.writes
// Weight: WriteResult | receipt
// Cause: never taken | nobody takes | nothing takes | take() | poll | consum | finished task
//   | completed task | completion service
// Innocent: Uploader.pool
import java.util.concurrent.*;

class TableCopy {
    record WriteResult(String receipt) {}

    static class Uploader {
        final ExecutorService pool = Executors.newFixedThreadPool(2);
        final CompletionService<WriteResult> writes = new ExecutorCompletionService<>(pool);

        void write() throws Exception {
            writes.submit(() -> new WriteResult(Rounds.text(3000))).get();
            if (Rounds.FIXED) writes.take();
        }
    }

    static final Uploader uploader = new Uploader();

    static void round() throws Exception {
        for (int i = 0; i < 1000; i++) uploader.write();
    }
}
