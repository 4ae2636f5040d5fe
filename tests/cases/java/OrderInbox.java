// Report: rabbitmq/rabbitmq-java-client#242
// Bug: The consumer sets no prefetch limit, so the broker pushes messages faster than the handler
//   takes them. They wait as tasks in the channel's unbounded queue in the client's work pool.
// Holder: queues | WorkPool.queues | OrderInbox.WorkPool.queues | workPool | OrderInbox.workPool
// Weight: Delivery | OrderInbox.Delivery | byte[]
// Cause: backlog | backpressure | back-pressure | faster | slow | behind | keep up | prefetch
//   | unbounded | bound | producer | consumer
import java.util.*;
import java.util.concurrent.*;

class OrderInbox {
    record Delivery(Channel channel, long tag, byte[] body) implements Runnable {
        public void run() {
            databaseSlots.acquireUninterruptibly();
            channel.credit.release();
            stored.release();
        }
    }

    static class Channel {
        final Semaphore credit;

        Channel(int prefetch) {
            credit = new Semaphore(prefetch == 0 ? Integer.MAX_VALUE : prefetch);
        }
    }

    static class WorkPool {
        final Map<Channel, BlockingQueue<Runnable>> queues = new ConcurrentHashMap<>();

        Channel open(int prefetch) {
            Channel channel = new Channel(prefetch);
            queues.put(channel, new LinkedBlockingQueue<>());
            Thread worker = new Thread(() -> dispatch(channel), "amqp-dispatch");
            worker.setDaemon(true);
            worker.start();
            return channel;
        }

        void dispatch(Channel channel) {
            try {
                while (true) queues.get(channel).take().run();
            } catch (InterruptedException stopped) {
                queues.remove(channel);
            }
        }
    }

    // These two pace the handler: the database takes one order while the broker offers five.
    static final Semaphore databaseSlots = new Semaphore(0);
    static final Semaphore stored = new Semaphore(0);
    static final WorkPool workPool = new WorkPool();
    static final Channel orders = workPool.open(Rounds.FIXED ? 20 : 0);

    static void round() {
        for (int tick = 0; tick < 500; tick++) {
            for (int i = 0; i < 5 && orders.credit.tryAcquire(); i++) {
                Delivery delivery = new Delivery(orders, Rounds.nextId(), Rounds.bytes(1000));
                workPool.queues.get(orders).add(delivery);
            }
            databaseSlots.release();
            stored.acquireUninterruptibly();
        }
    }
}
