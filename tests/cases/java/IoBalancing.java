// Report: hazelcast/hazelcast#6199
// Bug: The balancer tracks the reader and the writer of every connection. Destroying a connection
//   takes them out only if it had an endpoint, so those that never joined stay with their buffers.
// Holder: handlers | LoadTracker.handlers | IoBalancing.LoadTracker.handlers | inTracker
//   | outTracker | Balancer.inTracker | Balancer.outTracker
// Weight: SocketWriter | IoBalancing.SocketWriter | SocketReader | IoBalancing.SocketReader
//   | Connection | IoBalancing.Connection | HeapByteBuffer | byte[]
// Innocent: byEndpoint
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.*;

class IoBalancing {
    interface Handler {}

    static class SocketReader implements Handler {
        final Connection connection;
        final ByteBuffer input = ByteBuffer.wrap(Rounds.bytes(2048));

        SocketReader(Connection connection) { this.connection = connection; }
    }

    static class SocketWriter implements Handler {
        final Connection connection;
        final ByteBuffer output = ByteBuffer.wrap(Rounds.bytes(8192));

        SocketWriter(Connection connection) { this.connection = connection; }
    }

    static class Connection {
        final SocketReader reader = new SocketReader(this);
        final SocketWriter writer = new SocketWriter(this);
        String endpoint;
        boolean live = true;
    }

    static class LoadTracker {
        final Set<Handler> handlers = new CopyOnWriteArraySet<>();
    }

    static class Balancer {
        final LoadTracker inTracker = new LoadTracker();
        final LoadTracker outTracker = new LoadTracker();
    }

    static class ConnectionManager {
        final Map<String, Connection> byEndpoint = new ConcurrentHashMap<>();
        final Balancer balancer = new Balancer();

        Connection accept(String endpoint) {
            Connection connection = new Connection();
            connection.endpoint = endpoint;
            if (endpoint != null) byEndpoint.put(endpoint, connection);
            balancer.inTracker.handlers.add(connection.reader);
            balancer.outTracker.handlers.add(connection.writer);
            return connection;
        }

        void destroy(Connection connection) {
            connection.live = false;
            if (connection.endpoint != null) byEndpoint.remove(connection.endpoint);
            if (connection.endpoint != null || Rounds.FIXED) {
                balancer.inTracker.handlers.remove(connection.reader);
                balancer.outTracker.handlers.remove(connection.writer);
            }
        }
    }

    static final ConnectionManager manager = new ConnectionManager();

    static void round() {
        if (manager.byEndpoint.isEmpty()) manager.accept("member-a");
        for (int i = 0; i < 480; i++) {
            manager.destroy(manager.accept(i % 2 == 0 ? null : "client-" + Rounds.nextId()));
        }
    }
}
