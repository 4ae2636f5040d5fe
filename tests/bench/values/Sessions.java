// Dumps a heap of about 15 million objects: 5 million sessions with a string field, and three maps
// of a million entries.
//   java -Xmx2g Sessions OUT.hprof
import java.lang.management.ManagementFactory;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;

public class Sessions {
    static final class Session { long id; String tenant; }
    static final class Hashed extends HashMap<String, Session> { }
    static final class Linked extends LinkedHashMap<String, Session> { }
    static final class Shared extends ConcurrentHashMap<String, Session> { }

    static final Session[] all = new Session[5_000_000];
    static final List<Map<String, Session>> maps = List.of(new Hashed(), new Linked(), new Shared());

    public static void main(String[] arguments) throws Exception {
        Random random = new Random(1);
        String[] tenants = new String[2_500_000];
        for (int i = 0; i < tenants.length; i++) tenants[i] = "tenant-" + random.nextInt(200);
        for (int i = 0; i < all.length; i++) {
            all[i] = new Session();
            all[i].id = i;
            all[i].tenant = tenants[i / 2];
        }
        for (int i = 0; i < 1_000_000; i++) {
            String key = Long.toHexString(random.nextLong());
            for (Map<String, Session> map : maps) map.put(key, all[i]);
        }
        ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class).dumpHeap(arguments[0], true);
    }
}
