// Report: grpc/grpc-java#1307
// Bug: Each call schedules a task for its distant deadline and cancels it when the reply comes. The
//   executor keeps cancelled tasks in its queue until they are due, as removeOnCancel is off.
// Holder: deadlineExecutor | Channel | RpcDeadlines.Channel | rpc-deadline
// Weight: ScheduledFutureTask | ScheduledThreadPoolExecutor.ScheduledFutureTask
// Cause: setRemoveOnCancelPolicy | cancelled | canceled | purge
import java.util.concurrent.*;

class RpcDeadlines {
    static class Channel {
        final ScheduledThreadPoolExecutor deadlineExecutor = new ScheduledThreadPoolExecutor(1, task -> {
            Thread thread = new Thread(task, "rpc-deadline");
            thread.setDaemon(true);
            return thread;
        });

        Channel() {
            deadlineExecutor.setRemoveOnCancelPolicy(Rounds.FIXED);
            deadlineExecutor.scheduleAtFixedRate(this::keepAlive, 5, 5, TimeUnit.MINUTES);
        }

        void keepAlive() {}

        ClientCall newCall(String method, long timeoutMinutes) {
            return new ClientCall(this, method, timeoutMinutes);
        }
    }

    static class ClientCall {
        final Channel channel;
        final String method;
        final long timeoutMinutes;
        final CompletableFuture<byte[]> reply = new CompletableFuture<>();
        ScheduledFuture<?> deadline;

        ClientCall(Channel channel, String method, long timeoutMinutes) {
            this.channel = channel;
            this.method = method;
            this.timeoutMinutes = timeoutMinutes;
        }

        void start() {
            deadline = channel.deadlineExecutor.schedule(
                () -> reply.completeExceptionally(new TimeoutException(method)), timeoutMinutes, TimeUnit.MINUTES);
        }

        void closed(byte[] message) {
            deadline.cancel(false);
            reply.complete(message);
        }
    }

    static final Channel channel = new Channel();

    static void round() {
        for (int i = 0; i < 35_000; i++) {
            ClientCall call = channel.newCall("rows/Read", 60);
            call.start();
            call.closed(Rounds.bytes(32));
            call.reply.join();
        }
    }
}
