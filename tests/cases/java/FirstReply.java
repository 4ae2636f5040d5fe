// Report: scala/bug#10513
// Bug: Each call races its reply against a future that never completes. That future keeps a
//   handler for every race, and through it the winning reply.
// Holder: Client.closed
// Weight: Reply | body
// Cause: never complete | not complete | incomplete | pending | unfinished | never finish
import java.util.*;
import java.util.concurrent.*;

class FirstReply {
    record Reply(byte[] body) {}

    static class Client {
        final CompletableFuture<Object> closed = new CompletableFuture<>();

        Object call() {
            var reply = new CompletableFuture<Object>();
            // anyOf() takes its handlers off the losers.
            var first = Rounds.FIXED ? CompletableFuture.anyOf(closed, reply) : race(closed, reply);
            reply.complete(new Reply(Rounds.bytes(3000)));
            return first.join();
        }
    }

    static CompletableFuture<Object> race(CompletableFuture<?> one, CompletableFuture<?> other) {
        var first = new CompletableFuture<Object>();
        one.thenAccept(first::complete);
        other.thenAccept(first::complete);
        return first;
    }

    static final Client client = new Client();

    static void round() {
        for (int i = 0; i < 1000; i++) client.call();
    }
}
