// Report: stagemonitor/stagemonitor#126
// Bug: An app registers a shutdown hook and is undeployed. The hook's thread pins the app's loader.
// Holder: Monitor.Flusher | ApplicationShutdownHooks.hooks
// Cause: loader
// Innocent: Monitor.SERIES
import java.util.*;

class MonitoredApps {
    public static class Monitor implements AutoCloseable {
        static class Flusher extends Thread {
            public void run() {
                SERIES.clear();
            }
        }

        static final List<byte[]> SERIES = new ArrayList<>();
        final Thread flusher = new Flusher();

        public Monitor() {
            for (int i = 0; i < 200; i++) SERIES.add(Rounds.bytes(4000));
            Runtime.getRuntime().addShutdownHook(flusher);
        }

        public void close() {
            if (Rounds.FIXED) Runtime.getRuntime().removeShutdownHook(flusher);
        }
    }

    static void round() throws Exception {
        for (int i = 0; i < 4; i++) {
            try (var loader = Rounds.newLoader()) {
                Class<?> type = loader.loadClass("MonitoredApps$Monitor");
                ((AutoCloseable) type.getConstructor().newInstance()).close();
            }
        }
    }
}
