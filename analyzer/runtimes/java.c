/* Java on HotSpot, and Android as far as its heap dumps go. */
#include "analyzer/runtimes/java_collections.h"
#include "analyzer/runtimes/patterns.h"

#define TAKE_A_DUMP "Take a snapshot with `gcscope snapshot -p PID`, or a heap dump with jcmd."

// clang-format off
static const struct runtime_description java = {
    .id = "java",
    .title = "Java",
    .spaces = HEAP_SPACES({ "young", "the young generation", SPACE_ROLE_YOUNG },
                          { "old", "the old generation", SPACE_ROLE_OLD }),
    .names = {
        /* Besides the platform, the libraries whose collections programs commonly use. */
        .library = PATTERNS("java.*", "javax.*", "jdk.*", "sun.*", "com.sun.*", "kotlin.*",
                            "kotlinx.*", "scala.*", "clojure.*", "android.*", "androidx.*",
                            "dalvik.*", "libcore.*", "com.google.common.*",
                            "com.github.benmanes.caffeine.*", "org.apache.commons.collections*",
                            "org.eclipse.collections.*", "it.unimi.dsi.fastutil.*", "boolean[*",
                            "byte[*", "char[*", "short[*", "int[*", "long[*", "float[*",
                            "double[*"),
        .frameworks = PATTERNS("java.util.logging.*", "java.beans.*", "ch.qos.logback.*",
                               "com.codahale.metrics.*", "com.fasterxml.jackson.*", "com.mysql.*",
                               "com.zaxxer.hikari.*", "io.grpc.*", "io.micrometer.*", "io.netty.*",
                               "io.opentelemetry.*", "io.prometheus.*", "io.reactivex.*", "okhttp3.*",
                               "com.google.inject.*", "freemarker.*", "org.apache.activemq.*",
                               "org.apache.kafka.clients.*", "org.quartz.*", "org.thymeleaf.*",
                               "org.apache.commons.dbcp*", "org.apache.commons.pool*",
                               "org.apache.catalina.*", "org.apache.coyote.*", "org.apache.hc.*",
                               "org.apache.http.*", "org.apache.logging.*", "org.apache.tomcat.*",
                               "org.eclipse.jetty.*", "org.h2.*", "org.hibernate.*", "org.postgresql.*",
                               "org.slf4j.*", "org.springframework.*", "reactor.*"),
        .strings = PATTERNS("java.lang.String"),
        .boxes = PATTERNS("java.lang.Byte", "java.lang.Character", "java.lang.Short",
                          "java.lang.Integer", "java.lang.Long", "java.lang.Float",
                          "java.lang.Double"),
        .closures = PATTERNS("*$$Lambda*"),
        .own_finalizable = PATTERNS("sun.net.www.*"),
        .finalizers = PATTERNS("*.finalize"),
    },
    .plumbing = {
        .rules = PLUMBING_RULES(
            /* A set is the keys of a map. */
            { .owners = PATTERNS("java.util.*Set", "java.util.*$KeySetView", "java.util.*SetFromMap"),
              .fields = PATTERNS("map", "m", "al"),
              .types = PATTERNS("java.util.*Map", "java.util.*List"), .via = "[]" },
            { .owners = PATTERNS("java.util.Collections$*", "java.util.Properties"),
              .fields = PATTERNS("c", "m", "list", "map"), .types = PATTERNS("java.util.*") },
            { .types = PATTERNS("java.util.*List$Node", "java.util.*Queue$Node",
                                "java.util.*Deque$Node", "java.util.*Queue$DualNode"), .via = "[]" },
            { .fields = PATTERNS("table", "nextTable", "[]", "head", "tail", "first", "root", "next",
                                 "prev", "before", "after", "left", "right", "parent", "down",
                                 "node"),
              .types = PATTERNS("java.util.*$Node", "java.util.*$Node[]", "java.util.*$Entry",
                                "java.util.*$Entry[]", "java.util.*$TreeNode", "java.util.*$TreeBin",
                                "java.util.*$ForwardingNode", "java.util.*Map$*Index",
                                "java.lang.ThreadLocal$ThreadLocalMap$Entry*") },
            { .fields = PATTERNS("cacheArray", "[]"), .types = PATTERNS("java.lang.ClassValue$Entry*") },
            { .fields = PATTERNS("elementData"), .types = PATTERNS("java.lang.Object[]") },
            { .owners = PATTERNS("java.util.*"),
              .fields = PATTERNS("elements", "array", "a", "queue", "items", "table", "vals"),
              .types = PATTERNS("*[]") },
            { .owners = PATTERNS("java.lang.String*"), .fields = PATTERNS("value"),
              .types = PATTERNS("byte[]", "char[]") }),
        .telling = PATTERNS("java.net.*URLClassLoader", "java.lang.ThreadLocal*"),
    },
    .records = { .library_sites = true, .sequels = true },
    .dumps = { .boxes = true, .contents = true, .finalizer_queue = true },
    .collections = java_collections,
    .leaks = &java_leaks,
    .aliases = java_aliases,
    .needs = {
        [NEED_COLLECTIONS] = "A dump has no pauses. For those, record the running JVM: "
                             "`gcscope record -p PID`.",
        [NEED_DETAILS] = "Log with -Xlog:gc*,safepoint:file=gc.log, or on JDK 8 with -Xloggc:gc.log "
                         "-XX:+PrintGCDetails -XX:+PrintGCApplicationStoppedTime.",
        [NEED_LIVE_RECORDING] = "Record the running JVM with `gcscope record -p PID`. With "
                                "-XX:NativeMemoryTracking=summary, JDK 20 and later tell what grows.",
        [NEED_ALLOCATIONS] = "Record the running JVM for some seconds: `gcscope record -p PID`.",
        [NEED_HOLDER] = "To see what holds it, take a snapshot with `gcscope snapshot -p PID`. Or "
                        "dump a flight recording with path-to-gc-roots=true.",
        [NEED_FINALIZERS] = TAKE_A_DUMP,
        [NEED_SNAPSHOT] = TAKE_A_DUMP,
        [NEED_GROWTH] = TAKE_TWO_DUMPS,
    },
    .remedies = REMEDIES(
        REMEDY("pause-share",
            WHEN(DUE_TO_CALLS, "Remove the System.gc calls, which start most of them."),
            WHEN(DUE_TO_FULL_HEAP,
                 "The heap seems nearly full, so keep less alive or raise -Xmx."),
            UNLESS(DUE_TO_CALLS | DUE_TO_FULL_HEAP,
                   "Update long-lived data in place, allocate less on hot paths, or raise -Xmx. "
                   "-Xlog:gc* shows what survives.")),
        REMEDY("long-pause",
            ALWAYS("Keep bulk data in primitive arrays."),
            WHEN(DUE_TO_CALLS, "A System.gc call asked for this one."),
            UNLESS(ONLY_CONCURRENT_GC | DUE_TO_CALLS,
                   "A concurrent collector (-XX:+UseZGC) does that work while the program runs.")),
        REMEDY("full-blocking",
            WHEN(DUE_TO_CALLS, "Remove the System.gc calls."),
            UNLESS(DUE_TO_CALLS,
                   "Keep less alive, or raise -Xmx if the live heap is close to it, as -Xlog:gc "
                   "will show.")),
        REMEDY("memory-pressure",
            ALWAYS("Keep less alive, or raise -Xmx and the container's limit. Run with "
                   "-XX:+HeapDumpOnOutOfMemoryError, and `gcscope doctor` on that dump shows what "
                   "fills the heap.")),
        REMEDY("induced-gc",
            ALWAYS("Remove the System.gc call, or run with -XX:+ExplicitGCInvokesConcurrent.")),
        REMEDY("missed-dispose",
            ALWAYS("Close it with try-with-resources, and replace finalize() with a Cleaner.")),
        REMEDY("blocked-finalizer",
            ALWAYS("Look at the Finalizer thread with `jcmd PID Thread.print`, and take locks, "
                   "sleeps and I/O out of finalize().")),
        REMEDY("boxing",
            ALWAYS("Use primitive arrays, primitive streams, or a collection made for primitives, "
                   "in place of collections of wrappers.")),
        REMEDY("leak",
            ALWAYS("Remove listeners, call ThreadLocal.remove on pooled threads, and give caches a "
                   "size limit.")),
        REMEDY("wasted-space",
            WHEN(DUE_TO_EQUAL_STRINGS,
                 "Share equal strings with String.intern, or -XX:+UseStringDeduplication."),
            WHEN(DUE_TO_EQUAL_ARRAYS, "Let equal arrays share one copy, and make a buffer only "
                                      "when there is something to put in it."),
            WHEN(DUE_TO_EMPTY_SLOTS, "Call trimToSize, or make collections on first use."))),
};
// clang-format on
RUNTIME(java);
