// A chat server whose memory grows. Each session subscribes to a room and is never unsubscribed, so
// the room keeps every closed session, and its buffer, alive. docs/java.md finds that.
//
// It writes before.hprof and after.hprof. With the argument "fixed" it unsubscribes.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

class Room {
    final List<Consumer<String>> listeners = new ArrayList<>();
}

class Session {
    final StringBuilder outbox = new StringBuilder(1024);

    void deliver(String text) {
        outbox.append(text);
    }
}

public class Leak {
    static final Room lobby = new Room();

    static void serve(int sessions, boolean fixed) {
        for (int i = 0; i < sessions; i++) {
            Consumer<String> listener = new Session()::deliver;
            lobby.listeners.add(listener);
            listener.accept("welcome, guest " + i);
            if (fixed)
                lobby.listeners.remove(listener);
        }
    }

    // What `jcmd PID GC.heap_dump FILE` does from outside.
    static void dump(String file) throws IOException {
        Files.deleteIfExists(Path.of(file));
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(file, true);
    }

    public static void main(String[] arguments) throws IOException {
        boolean fixed = List.of(arguments).contains("fixed");
        serve(1000, fixed);
        dump("before.hprof");
        serve(4000, fixed);
        dump("after.hprof");
    }
}
