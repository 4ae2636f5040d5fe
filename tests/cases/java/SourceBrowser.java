// Report: oracle/opengrok#2585
// Bug: A request leaves its configuration in a thread-local, so each idle thread of the server's
//   pool keeps one.
// Holder: Environment.current
// Weight: Configuration | projects
// Cause: thread-local | ThreadLocal.remove
// Innocent: SourceBrowser.server
// Grows: no
import java.util.*;
import java.util.concurrent.*;

class SourceBrowser {
    static class Configuration {
        final List<String> projects = new ArrayList<>();

        Configuration() {
            for (int i = 0; i < 100; i++) projects.add(Rounds.text(2000));
        }
    }

    static class Environment {
        static final ThreadLocal<Configuration> current = new ThreadLocal<>();
    }

    static final ExecutorService server = Executors.newFixedThreadPool(50);

    static void serve() {
        Environment.current.set(new Configuration());
        if (Rounds.FIXED) Environment.current.remove();
    }

    static void round() throws Exception {
        for (int i = 0; i < 100; i++) server.submit(SourceBrowser::serve).get();
    }
}
