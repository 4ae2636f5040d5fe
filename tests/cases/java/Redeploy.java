// Report: none
// Bug: An app leaves an object of its own class in a thread-local of the server's threads, which
//   pins its closed class loader, and with that all of its statics.
// Holder: App.CTX
// Cause: loader
// Innocent: App.CATALOG
import java.util.*;
import java.util.concurrent.*;

class Redeploy {
    public static class App implements Runnable {
        static class Context {}

        static final ThreadLocal<Context> CTX = new ThreadLocal<>();
        static final List<byte[]> CATALOG = new ArrayList<>();

        static {
            for (int i = 0; i < 1500; i++) CATALOG.add(Rounds.bytes(1000));
        }

        public void run() {
            CTX.set(new Context());
            if (Rounds.FIXED) CTX.remove();
        }
    }

    static final ExecutorService server = Executors.newFixedThreadPool(4);

    static void round() throws Exception {
        for (int deployment = 0; deployment < 2; deployment++) {
            try (var loader = Rounds.newLoader()) {
                Class<?> type = loader.loadClass("Redeploy$App");
                var app = (Runnable) type.getConstructor().newInstance();
                for (int i = 0; i < 40; i++) server.submit(app).get();
            }
        }
    }
}
