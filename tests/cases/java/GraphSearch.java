// Report: datastax/jvector#169
// Bug: Each index has a thread-local whose value refers back to the index, and so to its own key.
//   The pool's threads keep every index that they ever searched.
// Holder: Index.scratch | Scratch
// Weight: vectors | Index
// Cause: thread-local | ThreadLocal.remove
// Innocent: GraphSearch.workers
import java.util.concurrent.*;

class GraphSearch {
    record Scratch(Index owner, int[] visited) {}

    static class Index {
        final byte[] vectors = Rounds.bytes(30_000);
        final ThreadLocal<Scratch> scratch =
                ThreadLocal.withInitial(() -> new Scratch(this, new int[4]));

        void search() {
            scratch.get().visited()[0] = Rounds.nextId();
            if (Rounds.FIXED) scratch.remove();
        }
    }

    static final ExecutorService workers = Executors.newFixedThreadPool(4);

    static void round() throws Exception {
        for (int i = 0; i < 100; i++) workers.submit(new Index()::search).get();
    }
}
