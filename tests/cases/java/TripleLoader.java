// Report: openlink/virtuoso-opensource#965
// Bug: A statement's finalizer waits for a connection that another thread holds during a long
//   read. Every other finalizable object queues behind it.
// Holder: Statement
// Cause: block | stuck | waits for a lock | not return
// Innocent: Chunk
import java.util.concurrent.*;

class TripleLoader {
    static class Connection {
        synchronized void awaitReply(Semaphore sent) {
            sent.release();
            new Semaphore(0).acquireUninterruptibly();
        }

        synchronized void closeStatement() {}
    }

    static class Statement {
        protected void finalize() {
            if (!Rounds.FIXED) connection.closeStatement();
        }
    }

    static class Chunk {
        byte[] triples = Rounds.bytes(3000);

        protected void finalize() {
            triples = null;
        }
    }

    static final Connection connection = new Connection();
    static Thread loader;

    static void round() throws InterruptedException {
        if (loader == null) {
            Semaphore sent = new Semaphore(0);
            loader = new Thread(() -> connection.awaitReply(sent), "bulk-load");
            loader.start();
            sent.acquire();
            new Statement();
            System.gc();
            Thread.sleep(200);
        }
        for (int i = 0; i < 1000; i++) new Chunk();
    }
}
