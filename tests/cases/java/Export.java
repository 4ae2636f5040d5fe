// Report: none
// Bug: An export gathers all of its rows in a local list before it writes any, and runs out of
//   memory while the list is being enlarged.
// Holder: Export.exportOrders
// Weight: Row
// Innocent: Arrays.copyOf | ArrayList.grow
// Options: -Xmx32m -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=oom.hprof
// Input: oom.hprof
// Symptom: OutOfMemoryError
import java.util.*;

class Export {
    record Row(long id, String note) {}

    static final Row BLANK = new Row(0, "");
    static long written;

    static void exportOrders() {
        List<Row> rows = new ArrayList<>();
        for (long id = 0; id < 4_000_000; id++) {
            rows.add(id % 4 == 0 ? new Row(id, "shipped") : BLANK);
            if (Rounds.FIXED && rows.size() == 1000) write(rows);
        }
        write(rows);
    }

    static void write(List<Row> rows) {
        written += rows.size();
        rows.clear();
    }

    static void round() throws InterruptedException {
        Thread worker = new Thread(Export::exportOrders, "export-worker-7");
        worker.start();
        worker.join();
    }
}
