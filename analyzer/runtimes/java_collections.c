/* The collections of JDK 8 to 25. `make java-values` checks them against each of those JDKs. */
#include "analyzer/runtimes/java_collections.h"

#include "analyzer/runtimes/runtime.h"

#define UTIL "java.util."
#define CONCURRENT "java.util.concurrent."
#define WRAPPER "java.util.Collections$"
#define IMMUTABLE "java.util.ImmutableCollections$"

// clang-format off
#define LIST(...) .types = PATTERNS(__VA_ARGS__), .form = COLLECTION_LIST
#define SET(...) .types = PATTERNS(__VA_ARGS__), .form = COLLECTION_SET
#define MAP(...) .types = PATTERNS(__VA_ARGS__), .form = COLLECTION_MAP
#define NOT_NULL PATTERNS("")
#define NO_ELEMENT { "class " UTIL "ImmutableCollections", "EMPTY" }

const struct collection_layout java_collections[] = {
    /* Lists and queues in an array. A priority queue is shown in the order of its array. */
    { LIST(UTIL "ArrayList"), .size = "size",
      .steps = { SLOTS("elementData", .count = "size") } },
    { LIST(UTIL "Vector"), .size = "elementCount",
      .steps = { SLOTS("elementData", .count = "elementCount") } },
    { LIST(UTIL "Arrays$ArrayList"), .steps = { SLOTS("a") } },
    { LIST(CONCURRENT "CopyOnWriteArrayList"), .steps = { SLOTS("array") } },
    { LIST(UTIL "ArrayDeque"), .steps = { SLOTS("elements", .start = "head", .end = "tail") } },
    { LIST(CONCURRENT "ArrayBlockingQueue"), .size = "count",
      .steps = { SLOTS("items", .start = "takeIndex", .count = "count") } },
    { LIST(UTIL "PriorityQueue", CONCURRENT "PriorityBlockingQueue",
           CONCURRENT "ScheduledThreadPoolExecutor$DelayedWorkQueue"), .size = "size",
      .steps = { SLOTS("queue", .count = "size") } },
    { LIST(CONCURRENT "DelayQueue"), .steps = { ENTRIES_OF("q") } },

    /* Linked lists and queues. The concurrent ones keep links whose item has been taken. */
    { LIST(UTIL "LinkedList"), .size = "size",
      .steps = { CHAIN("first", .next = "next") }, .value = "item" },
    { LIST(CONCURRENT "LinkedBlockingQueue", CONCURRENT "ConcurrentLinkedQueue",
           CONCURRENT "ConcurrentLinkedDeque", CONCURRENT "LinkedTransferQueue",
           CONCURRENT "LinkedBlockingDeque"),
      .steps = { CHAIN("head|first", .next = "next") }, .value = "item",
      .needs = PATTERNS("item") },

    /* Maps. A bin that has become a tree still chains its nodes by `next`. */
    { MAP(UTIL "LinkedHashMap"), .size = "size",
      .steps = { CHAIN("head", .next = "after") }, .key = "key", .value = "value" },
    { MAP(UTIL "Properties"), .steps = { ENTRIES_OF("map") } }, /* from JDK 9 on */
    { MAP(UTIL "HashMap", UTIL "Hashtable"), .size = "size|count",
      .steps = { SLOTS("table"), CHAIN("", .next = "next") }, .key = "key", .value = "value" },
    { MAP(UTIL "TreeMap"), .size = "size",
      .steps = { TREE("root", .left = "left", .right = "right") }, .key = "key", .value = "value" },
    /* While it grows, the bins that have moved are in `nextTable`. */
    { MAP(CONCURRENT "ConcurrentHashMap"),
      .size = "baseCount", .size_cells = "counterCells", .size_in_cell = "value",
      .steps = { EACH("table", "nextTable"), SLOTS(""), CHAIN("first|", .next = "next") },
      .key = "key", .value = "val", .needs = PATTERNS("key") },
    { MAP(CONCURRENT "ConcurrentSkipListMap"), .steps = { CHAIN("head.node", .next = "next") },
      .key = "key", .value = "val|value", .needs = PATTERNS("key", "val|value") },
    { MAP(UTIL "IdentityHashMap"), .size = "size", .steps = { SLOTS("table", .in_pairs = true) },
      .null_mark = { "class " UTIL "IdentityHashMap", "NULL_KEY" } },
    /* An entry whose key was collected still holds its value, so it is shown, with a null key. */
    { MAP(UTIL "WeakHashMap"), .size = "size", .steps = { SLOTS("table"), CHAIN("", .next = "next") },
      .key = "referent", .value = "value", .null_mark = { "class " UTIL "WeakHashMap", "NULL_KEY" } },
    { MAP("java.lang.ThreadLocal$ThreadLocalMap"), .size = "size", .steps = { SLOTS("table") },
      .key = "referent", .value = "value", .needs = NOT_NULL },
    { MAP(UTIL "EnumMap"), .size = "size", .steps = { SLOTS("vals", .keys = "keyUniverse") },
      .needs = NOT_NULL, .null_mark = { "class " UTIL "EnumMap", "NULL" } },

    /* Sets. */
    { SET(UTIL "HashSet", UTIL "TreeSet", CONCURRENT "ConcurrentSkipListSet",
          CONCURRENT "ConcurrentHashMap$KeySetView", WRAPPER "SetFromMap"),
      .steps = { ENTRIES_OF("map|m") } },
    { SET(CONCURRENT "CopyOnWriteArraySet"), .steps = { ENTRIES_OF("al") } },
    { SET(UTIL "HashMap$KeySet", UTIL "LinkedHashMap$LinkedKeySet"),
      .steps = { ENTRIES_OF("this$0") } },
    { SET(UTIL "RegularEnumSet", UTIL "JumboEnumSet"),
      .steps = { BITS("elements", .keys = "universe") } },

    /* What List.of, Set.of and Map.of make. */
    { LIST(IMMUTABLE "List12"), .steps = { EACH("e0", "e1") }, .needs = NOT_NULL,
      .empty_mark = NO_ELEMENT },
    { LIST(IMMUTABLE "ListN"), .steps = { SLOTS("elements") } },
    { SET(IMMUTABLE "Set12"), .steps = { EACH("e0", "e1") }, .needs = NOT_NULL,
      .empty_mark = NO_ELEMENT },
    { SET(IMMUTABLE "SetN"), .size = "size", .steps = { SLOTS("elements") }, .needs = NOT_NULL },
    { MAP(IMMUTABLE "Map1", WRAPPER "SingletonMap"), .steps = { EACH("") },
      .key = "k0|k", .value = "v0|v" },
    { MAP(IMMUTABLE "MapN"), .size = "size", .steps = { SLOTS("table", .in_pairs = true) } },

    /* What the methods of Collections make. */
    { LIST(WRAPPER "SingletonList"), .steps = { EACH("element") } },
    { SET(WRAPPER "SingletonSet"), .steps = { EACH("element") } },
    { LIST(WRAPPER "EmptyList"), .steps = { EACH(0) } },
    { SET(WRAPPER "EmptySet"), .steps = { EACH(0) } },
    { MAP(WRAPPER "EmptyMap"), .steps = { EACH(0) } },
    { SET(WRAPPER "UnmodifiableSet", WRAPPER "SynchronizedSet", WRAPPER "CheckedSet"),
      .steps = { ENTRIES_OF("c") } },
    { LIST(WRAPPER "UnmodifiableCollection", WRAPPER "SynchronizedCollection",
           WRAPPER "CheckedCollection", WRAPPER "AsLIFOQueue"), .steps = { ENTRIES_OF("c|q") } },
    { MAP(WRAPPER "UnmodifiableMap", WRAPPER "SynchronizedMap", WRAPPER "CheckedMap"),
      .steps = { ENTRIES_OF("m") } },
    { 0 },
};

const struct value_alias java_aliases[] = {
    { PATTERNS("java.lang.Boolean", "java.lang.Byte", "java.lang.Character", "java.lang.Short",
               "java.lang.Integer", "java.lang.Long", "java.lang.Float", "java.lang.Double",
               CONCURRENT "atomic.AtomicInteger", CONCURRENT "atomic.AtomicLong"), "value" },
    { PATTERNS("java.lang.Enum"), "name" },
    { 0 },
};
// clang-format on
