// Report: ribasco/async-gamequery-lib#184
// Bug: Every client makes an event loop group, and the platform notes each loop's task queue in a
//   static list. Closing the client does not take its queues out of that list.
// Holder: TASK_QUEUES | Platform.TASK_QUEUES | GameQueries.Platform.TASK_QUEUES
// Weight: ArrayBlockingQueue | Object[]
import java.util.*;
import java.util.concurrent.*;

class GameQueries {
    static class Platform {
        static final List<Queue<Runnable>> TASK_QUEUES =
            Collections.synchronizedList(new ArrayList<>());

        static EventLoopGroup createGroup(int size) {
            List<EventLoop> loops = new ArrayList<>();
            for (int i = 0; i < size; i++) {
                Queue<Runnable> tasks = new ArrayBlockingQueue<>(512);
                TASK_QUEUES.add(tasks);
                loops.add(new EventLoop(tasks));
            }
            return new EventLoopGroup(loops);
        }

        static int pendingTasks() {
            return TASK_QUEUES.stream().mapToInt(Queue::size).sum();
        }
    }

    record EventLoop(Queue<Runnable> tasks) {
        void drain() {
            for (Runnable task; (task = tasks.poll()) != null; ) task.run();
        }
    }

    record EventLoopGroup(List<EventLoop> loops) {
        void execute(int channel, Runnable task) {
            EventLoop loop = loops.get(channel % loops.size());
            loop.tasks().add(task);
            loop.drain();
        }
    }

    static class QueryClient implements AutoCloseable {
        final EventLoopGroup group = Platform.createGroup(4);

        CompletableFuture<String> serverInfo(int server) {
            CompletableFuture<String> reply = new CompletableFuture<>();
            group.execute(server, () -> reply.complete(Rounds.text(120)));
            return reply;
        }

        @Override
        public void close() {
            for (EventLoop loop : group.loops()) {
                loop.drain();
                if (Rounds.FIXED) Platform.TASK_QUEUES.remove(loop.tasks());
            }
        }
    }

    static void round() {
        for (int i = 0; i < 250; i++) {
            try (QueryClient client = new QueryClient()) {
                client.serverInfo(Rounds.nextId()).join();
            }
        }
    }
}
