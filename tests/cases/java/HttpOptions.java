// Report: Kong/unirest-java#233
// Bug: Each refresh of the options makes a new connection manager and starts a thread to watch it.
//   The thread that it replaces is never stopped, so it runs on and keeps its old manager.
// Holder: IdleMonitor | HttpOptions.IdleMonitor | idle-monitor | manager | IdleMonitor.manager
//   | HttpOptions.IdleMonitor.manager
// Weight: ConnectionManager | HttpOptions.ConnectionManager | PooledConnection
//   | HttpOptions.PooledConnection | IdleMonitor | HttpOptions.IdleMonitor | byte[]
// Cause: thread | interrupt | shutdown | shut down
import java.util.*;
import java.util.concurrent.*;

class HttpOptions {
    enum Option { TIMEOUT, CONNECTION_MANAGER, MONITOR }

    static class PooledConnection {
        final byte[] input = Rounds.bytes(8192);
        final byte[] output = Rounds.bytes(8192);
        volatile boolean stale;
    }

    static class ConnectionManager {
        final Map<String, PooledConnection> byRoute = new ConcurrentHashMap<>();

        PooledConnection lease(String route) {
            return byRoute.computeIfAbsent(route, key -> new PooledConnection());
        }
    }

    static class IdleMonitor extends Thread {
        final ConnectionManager manager;

        IdleMonitor(ConnectionManager manager) {
            super("idle-monitor");
            this.manager = manager;
            setDaemon(true);
        }

        @Override
        public void run() {
            try {
                while (true) {
                    Thread.sleep(5000);
                    manager.byRoute.values().removeIf(connection -> connection.stale);
                }
            } catch (InterruptedException stopped) {
                manager.byRoute.clear();
            }
        }
    }

    static final Map<Option, Object> options = new HashMap<>();

    static void setTimeout(int millis) {
        options.put(Option.TIMEOUT, millis);
        refresh();
    }

    static void refresh() {
        if (Rounds.FIXED && options.get(Option.MONITOR) instanceof Thread old) old.interrupt();
        ConnectionManager manager = new ConnectionManager();
        IdleMonitor monitor = new IdleMonitor(manager);
        options.put(Option.CONNECTION_MANAGER, manager);
        options.put(Option.MONITOR, monitor);
        monitor.start();
    }

    static void round() {
        for (int i = 0; i < 60; i++) {
            setTimeout(10_000);
            var manager = (ConnectionManager) options.get(Option.CONNECTION_MANAGER);
            manager.lease("accounts");
            manager.lease("billing");
        }
    }
}
