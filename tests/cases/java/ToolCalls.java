// Report: modelcontextprotocol/java-sdk#1133
// Bug: A request's entry is removed when its response comes, but not when it times out. Each
//   session has its own map, so the one leak is spread over several.
// Holder: Session.pendingResponses
// Weight: Call | arguments
import java.util.*;
import java.util.concurrent.*;
import java.util.stream.Stream;

class ToolCalls {
    record Call(String arguments, CompletableFuture<String> response) {}

    static class Session {
        final Map<Integer, Call> pendingResponses = new ConcurrentHashMap<>();

        void send(boolean answered) {
            int id = Rounds.nextId();
            Call call = new Call(Rounds.text(3000), new CompletableFuture<>());
            pendingResponses.put(id, call);
            if (answered) {
                pendingResponses.remove(id).response().complete("ok");
            } else {
                call.response().cancel(false);
                if (Rounds.FIXED) pendingResponses.remove(id);
            }
        }
    }

    static final List<Session> sessions = Stream.generate(Session::new).limit(12).toList();

    static void round() {
        for (Session session : sessions) {
            for (int i = 0; i < 280; i++) session.send(i % 4 != 0);
        }
    }
}
