// Report: GoogleCloudPlatform/pgadapter#435
// Bug: Each connection's handler is put in a static map so that a cancel request can find it by id.
//   Closing the connection takes it off the server's list but not out of that map.
// Holder: HANDLERS_BY_ID
// Weight: ClientHandler | WireProxy.ClientHandler
// Cause: closed | terminated | disconnected | ended
import java.io.*;
import java.util.*;
import java.util.concurrent.*;

class WireProxy {
    enum Status { UNAUTHENTICATED, AUTHENTICATED, TERMINATED }

    record Prepared(String name, String sql) {}

    static class Streams {
        final DataInputStream in;
        final DataOutputStream out = new DataOutputStream(new BufferedOutputStream(OutputStream.nullOutputStream()));

        Streams(InputStream raw) {
            in = new DataInputStream(new BufferedInputStream(raw));
        }
    }

    static class ClientHandler {
        static final Map<Integer, ClientHandler> HANDLERS_BY_ID = new ConcurrentHashMap<>();
        final int id = Rounds.nextId();
        final int secret = ThreadLocalRandom.current().nextInt();
        final Map<String, Prepared> statements = new HashMap<>();
        final Server server;
        final Streams streams;
        volatile Status status = Status.UNAUTHENTICATED;

        ClientHandler(Server server, InputStream raw) {
            this.server = server;
            streams = new Streams(raw);
            HANDLERS_BY_ID.put(id, this);
        }

        void serve() {
            try {
                status = Status.AUTHENTICATED;
                streams.out.write(streams.in.readNBytes(200));
                for (int i = 0; i < 3; i++) statements.put("S_" + i, new Prepared("S_" + i, Rounds.text(240)));
                streams.out.flush();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            } finally {
                status = Status.TERMINATED;
                server.active.remove(this);
                if (Rounds.FIXED) HANDLERS_BY_ID.remove(id);
            }
        }
    }

    static class Server {
        final List<ClientHandler> active = Collections.synchronizedList(new LinkedList<>());

        ClientHandler accept() {
            var handler = new ClientHandler(this, new ByteArrayInputStream(Rounds.bytes(200)));
            active.add(handler);
            return handler;
        }
    }

    static final Server server = new Server();

    static void round() {
        for (int i = 0; i < 200; i++) server.accept().serve();
    }
}
