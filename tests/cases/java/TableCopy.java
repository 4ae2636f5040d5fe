// Report: amazon-archives/dynamodb-import-export-tool#6
// Bug: Work goes through an ExecutorCompletionService that nobody takes the results from.
// Holder: Consumer.writes
// Weight: WriteResult | consumedCapacity
// Cause: never taken | nobody takes | nothing takes | take() | poll | consum | finished task
//   | completed task | completion
// Innocent: Consumer.pool
import java.util.concurrent.*;

class TableCopy {
    record WriteResult(String consumedCapacity) {}

    static class Consumer {
        final ExecutorService pool = Executors.newFixedThreadPool(2);
        final CompletionService<WriteResult> writes = new ExecutorCompletionService<>(pool);

        void write() throws Exception {
            writes.submit(() -> new WriteResult(Rounds.text(3000))).get();
            if (Rounds.FIXED) writes.take();
        }
    }

    static final Consumer consumer = new Consumer();

    static void round() throws Exception {
        for (int i = 0; i < 1000; i++) consumer.write();
    }
}
