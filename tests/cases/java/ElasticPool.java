// Report: clj-commons/dirigiste#11
// Bug: A worker that ends removes `this` from the pool's list, but there `this` is its Runnable.
// Holder: Pool.workers
// Weight: Worker | samples
import java.util.*;
import java.util.concurrent.CopyOnWriteArrayList;

class ElasticPool {
    static class Pool {
        final List<Worker> workers = new CopyOnWriteArrayList<>();
    }

    static class Worker {
        final byte[] samples = Rounds.bytes(20_000);
        final Thread thread = new Thread(new Runnable() {
            public void run() {
                pool.workers.remove(Rounds.FIXED ? Worker.this : this);
            }
        });
    }

    static final Pool pool = new Pool();

    static void round() throws InterruptedException {
        for (int i = 0; i < 150; i++) {
            Worker worker = new Worker();
            pool.workers.add(worker);
            worker.thread.start();
            worker.thread.join();
        }
    }
}
