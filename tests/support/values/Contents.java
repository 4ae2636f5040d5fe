// Fills every kind of collection with seeded contents, prints what each holds as JSON, and dumps
// itself. It compiles on JDK 8, so what came later is reached by reflection.
//   java Contents SEED OUT.hprof
import java.lang.management.ManagementFactory;
import java.util.*;
import java.util.concurrent.*;

public class Contents {
    enum Colour { RED, GREEN, BLUE { }, GREY }

    /** All have one hash code, so that a map's bin becomes a tree. */
    static final class Clash implements Comparable<Clash> {
        final int rank;
        Clash(int rank) { this.rank = rank; }
        public int hashCode() { return 7; }
        public boolean equals(Object other) { return other instanceof Clash && ((Clash) other).rank == rank; }
        public int compareTo(Clash other) { return rank - other.rank; }
    }

    /** Its own fields hide those of the map that it is. */
    static final class Hiding extends HashMap<Object, Object> {
        final String table = "mine";
        final int size = -1;
    }

    static class Base { long inherited = -5; }

    static final class Scalars extends Base {
        static int answer = 42;
        static String motto = "static text";
        boolean yes = true;
        byte tiny = -128;
        short small = -300;
        char letter = '\u00e9';
        int least = Integer.MIN_VALUE;
        long most = Long.MAX_VALUE;
        float tenth = 0.1f;
        double third = 1.0 / 3, undefined = Double.NaN;
        Object nothing = null;
        String latin = "caf\u00e9", wide = "\u4e16\u754c \ud83d\ude00", empty = "", broken = "a\ud800b\0";
        String hostile = "=1+1\u001b[31m\n\u202e", lengthy = String.join("", Collections.nCopies(5000, "ab"));
        StringBuilder builder = new StringBuilder(100).append("so far");
        Integer boxed = 1234;
        Boolean boxedFlag = false;
        Colour colour = Colour.BLUE;
        byte[] readable = "GET /".getBytes(), binary = { 0, 1, -1 };
        char[] letters = { 'o', 'k' }, roomy = java.util.Arrays.copyOf(letters, 40);
        int[] squares = new int[100000];
        Scalars self = this;
    }

    static final class Session {
        long id;
        String tenant;
        boolean open;
        Session parent;
        byte[] payload;
        List<String> tags = new ArrayList<>();
    }

    /** Each entry is a collection under test, by its name. */
    static final class Cases extends LinkedHashMap<String, Object> { }

    static final Cases cases = new Cases();
    static final Scalars scalars = new Scalars();
    static final Map<String, Session> sessions = new HashMap<>();
    static final List<Object> kept = new ArrayList<>();
    static final StringBuilder printed = new StringBuilder();
    static Random random;

    static String text() {
        String[] alphabets = { "abcxyz019 ", "a\u00e9\u00ff\"\\", "a\u4e16\u0416" };
        String alphabet = alphabets[random.nextInt(alphabets.length)];
        StringBuilder text = new StringBuilder("s");
        for (int i = 3 + random.nextInt(12); i > 0; i--) text.append(alphabet.charAt(random.nextInt(alphabet.length())));
        return text.toString();
    }

    static Object anything() {
        switch (random.nextInt(5)) {
            case 0: return random.nextInt();
            case 1: return random.nextLong();
            case 2: return Colour.values()[random.nextInt(4)];
            default: return text();
        }
    }

    static String json(Object value) {
        if (value == null || value instanceof Number) return String.valueOf(value);
        if (value instanceof Clash || value instanceof ThreadLocal) return "\"?\""; // shown by its id
        if (value instanceof Map) return "\"1 entry\"";
        StringBuilder out = new StringBuilder("\"");
        for (char c : value.toString().toCharArray())
            out.append(c < 127 && c != '"' && c != '\\' ? String.valueOf(c) : String.format("\\u%04x", (int) c));
        return out.append('"').toString();
    }

    /** `ordered` says that gcscope has to give the order in which Java iterates. */
    static void add(String name, boolean ordered, Object collection) {
        List<String> items = new ArrayList<>();
        if (collection instanceof Map)
            for (Map.Entry<?, ?> entry : ((Map<?, ?>) collection).entrySet())
                items.add("[" + json(entry.getKey()) + "," + json(entry.getValue()) + "]");
        else
            for (Object item : (Collection<?>) collection) items.add(json(item));
        print(name, ordered, collection instanceof Map, items, collection);
    }

    static void print(String name, boolean ordered, boolean isMap, List<String> items, Object collection) {
        cases.put(name, collection);
        printed.append(String.format("{\"name\":\"%s\",\"ordered\":%b,\"is_map\":%b,\"items\":%s}%n", name, ordered, isMap, items));
    }

    /** Removals leave gaps and stale slots, and make a ring wrap around. */
    static <C extends Collection<Object>> C fill(C collection, int count, boolean comparable) {
        for (int round = 0; round < 3 && count > 0; round++) {
            while (collection.size() < count) collection.add(comparable ? text() : anything());
            for (int i = count / 3; i > 0; i--)
                if (collection instanceof Queue) ((Queue<?>) collection).poll();
                else collection.remove(collection.toArray()[random.nextInt(collection.size())]);
        }
        return collection;
    }

    static <M extends Map<Object, Object>> M fill(M map, int count) {
        List<Object> keys = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            keys.add(text());
            map.put(keys.get(i), anything());
        }
        for (int i = 0; i < count / 3; i++) map.remove(keys.get(random.nextInt(count)));
        kept.add(keys);
        return map;
    }

    static void addGrowing(int count) {
        String n = " of " + count;
        add("ArrayList" + n, true, fill(new ArrayList<>(), count, false));
        add("Vector" + n, true, fill(new Vector<>(), count, false));
        add("Stack" + n, true, fill(new Stack<>(), count, false));
        add("LinkedList" + n, true, fill(new LinkedList<>(), count, false));
        add("CopyOnWriteArrayList" + n, true, fill(new CopyOnWriteArrayList<>(), count, false));
        add("ArrayDeque" + n, true, fill(new ArrayDeque<>(), count, false));
        add("ArrayBlockingQueue" + n, true, fill(new ArrayBlockingQueue<>(count + 1), count, false));
        add("PriorityQueue" + n, true, fill(new PriorityQueue<>(), count, true));
        add("PriorityBlockingQueue" + n, true, fill(new PriorityBlockingQueue<>(), count, true));
        add("LinkedBlockingQueue" + n, true, fill(new LinkedBlockingQueue<>(), count, false));
        add("LinkedBlockingDeque" + n, true, fill(new LinkedBlockingDeque<>(), count, false));
        add("ConcurrentLinkedQueue" + n, true, fill(new ConcurrentLinkedQueue<>(), count, false));
        add("ConcurrentLinkedDeque" + n, true, fill(new ConcurrentLinkedDeque<>(), count, false));
        add("LinkedTransferQueue" + n, true, fill(new LinkedTransferQueue<>(), count, false));
        add("HashSet" + n, false, fill(new HashSet<>(), count, false));
        add("LinkedHashSet" + n, true, fill(new LinkedHashSet<>(), count, false));
        add("TreeSet" + n, true, fill(new TreeSet<>(), count, true));
        add("ConcurrentSkipListSet" + n, true, fill(new ConcurrentSkipListSet<>(), count, true));
        add("CopyOnWriteArraySet" + n, true, fill(new CopyOnWriteArraySet<>(), count, false));
        add("newKeySet" + n, false, fill(ConcurrentHashMap.newKeySet(), count, false));
        add("newSetFromMap" + n, false, fill(Collections.newSetFromMap(new IdentityHashMap<>()), count, true));
        add("HashMap" + n, false, fill(new HashMap<>(), count));
        add("Hiding" + n, false, fill(new Hiding(), count));
        add("LinkedHashMap" + n, true, fill(new LinkedHashMap<>(), count));
        add("TreeMap" + n, true, fill(new TreeMap<>(), count));
        add("Hashtable" + n, false, fill(new Hashtable<>(), count));
        add("Properties" + n, false, fill(new Properties(), count));
        add("ConcurrentHashMap" + n, false, fill(new ConcurrentHashMap<>(), count));
        add("ConcurrentSkipListMap" + n, true, fill(new ConcurrentSkipListMap<>(), count));
        add("IdentityHashMap" + n, false, fill(new IdentityHashMap<>(), count));
        add("WeakHashMap" + n, false, fill(new WeakHashMap<>(), count));
    }

    static void addImmutable(int count) throws Exception {
        if (System.getProperty("java.version").startsWith("1.")) return;
        Set<Object> items = new HashSet<>();
        Map<Object, Object> entries = new HashMap<>();
        while (items.size() < count) items.add(text());
        for (Object key : items) entries.put(key, anything());
        add("List.of " + count, true, List.class.getMethod("copyOf", Collection.class).invoke(null, items));
        add("Set.of " + count, false, Set.class.getMethod("copyOf", Collection.class).invoke(null, items));
        add("Map.of " + count, false, Map.class.getMethod("copyOf", Map.class).invoke(null, entries));
    }

    static void addWrappers() {
        add("asList", true, Arrays.asList(text(), null, 3));
        add("emptyList", true, Collections.emptyList());
        add("emptySet", true, Collections.emptySet());
        add("emptyMap", true, Collections.emptyMap());
        add("singletonList", true, Collections.singletonList(text()));
        add("singleton", true, Collections.singleton(text()));
        add("singletonMap", true, Collections.singletonMap(text(), anything()));
        add("unmodifiableList", true, Collections.unmodifiableList(Collections.synchronizedList(fill(new LinkedList<>(), 9, false))));
        add("checkedList", true, Collections.checkedList(fill(new ArrayList<>(), 9, false), Object.class));
        add("synchronizedSet", true, Collections.synchronizedSortedSet(fill(new TreeSet<>(), 9, true)));
        add("unmodifiableSet", false, Collections.unmodifiableSet(fill(new HashMap<>(), 9).keySet()));
        add("asLifoQueue", true, Collections.asLifoQueue(fill(new ArrayDeque<>(), 9, false)));
        add("unmodifiableMap", true, Collections.unmodifiableMap(Collections.synchronizedMap(fill(new TreeMap<>(), 9))));
        add("checkedMap", false, Collections.checkedMap(fill(new HashMap<>(), 9), Object.class, Object.class));
    }

    static void addOddities() throws Exception {
        List<Map<Object, Object>> nullable = Arrays.asList(new HashMap<>(), new IdentityHashMap<>(), new WeakHashMap<>());
        for (Map<Object, Object> map : nullable) {
            map.put(null, text());
            map.put("none", null);
            add("nulls in " + map.getClass().getSimpleName(), false, map);
        }
        List<Map<Object, Object>> binned = Arrays.asList(new HashMap<>(), new LinkedHashMap<>(), new ConcurrentHashMap<>());
        for (Map<Object, Object> map : binned) {
            for (int i = 0; i < 40; i++) map.put(new Clash(i), i);
            add("tree bins in " + map.getClass().getSimpleName(), false, fill(map, 20));
        }
        Map<Object, Object> recent = fill(new LinkedHashMap<>(16, 0.75f, true), 9);
        recent.get(recent.keySet().iterator().next());
        add("access order", true, recent);

        Map<Colour, Object> byColour = new EnumMap<>(Colour.class);
        byColour.put(Colour.GREEN, null);
        byColour.put(Colour.BLUE, text());
        add("EnumMap", true, byColour);
        add("EnumSet", true, EnumSet.of(Colour.RED, Colour.BLUE));
        Set<Character.UnicodeScript> scripts = EnumSet.allOf(Character.UnicodeScript.class);
        scripts.removeIf(script -> random.nextBoolean());
        add("JumboEnumSet", true, scripts);

        // A large hash table is listed in another way, unless its entries hold tables too.
        Map<Object, Object> large = new HashMap<>(), nesting = new HashMap<>();
        for (int i = 0; i < 11000; i++) large.put(random.nextInt(), i);
        add("large", false, large);
        for (int i = 0; i < 11000; i++) nesting.put(random.nextInt(), i);
        nesting.put("inner", new HashMap<>(Collections.singletonMap("not", "an entry")));
        add("large and nesting", false, nesting);

        // Threads that contend make the map count in several cells.
        Map<Object, Object> contended = new ConcurrentHashMap<>();
        java.util.stream.IntStream.range(0, 11000).parallel().forEach(i -> contended.put(i, -i));
        add("contended", false, contended);
    }

    /** The test finds this thread's map as the field `threadLocals`. */
    static void addThreadLocals() throws Exception {
        List<String> items = new ArrayList<>();
        CountDownLatch filled = new CountDownLatch(1);
        Thread thread = new Thread(() -> {
            for (int i = 0; i < 30; i++) {
                ThreadLocal<Object> local = new ThreadLocal<>();
                kept.add(local);
                local.set("local " + i);
                items.add("[\"?\",\"local " + i + "\"]");
            }
            filled.countDown();
            while (true) java.util.concurrent.locks.LockSupport.park();
        });
        thread.setDaemon(true);
        thread.start();
        filled.await();
        print("threadLocals", false, true, items, thread);
    }

    static void addSessions() {
        for (int i = 0; i < 300; i++) {
            Session session = new Session();
            session.id = i;
            session.tenant = new String("tenant-" + i % 3);
            session.open = i % 2 == 0;
            session.parent = sessions.get("key-" + (i - 1));
            session.payload = new byte[i == 123 ? 9 << 20 : i == 7 ? 50000 : 8];
            session.tags.add("tag-" + i);
            sessions.put("key-" + i, session);
        }
    }

    public static void main(String[] arguments) throws Exception {
        random = new Random(Long.parseLong(arguments[0]));
        for (int count : new int[] { 0, 1, 14, 150 }) addGrowing(count);
        for (int count : new int[] { 0, 1, 2, 40 }) addImmutable(count);
        addWrappers();
        addOddities();
        addThreadLocals();
        addSessions();
        for (int i = 0; i < scalars.squares.length; i++) scalars.squares[i] = i * i;
        System.out.print(printed);
        ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class).dumpHeap(arguments[1], true);
    }
}
