/* HotSpot's collectors, and the flags that mend what goes wrong with each. */
#include "analyzer/runtimes/runtime.h"
#include "analyzer/runtimes/tuning.h"

#define MIB (1024.0 * 1024.0)

#define RUN_CONCURRENTLY                                                                         \
    "Run with -XX:+ExplicitGCInvokesConcurrent, which turns each call into a concurrent cycle, " \
    "or "                                                                                        \
    "remove the call."

/* Serial and Parallel leave out the checks that let a thread stop inside a loop over an int. */
#define BLOCKING_COLLECTOR(title)                                                                  \
    {                                                                                              \
        title, COLLECTOR_BLOCKING, .crowded_share = 0.6, .room_factor = 3.5, .pause_goal_ms = 200, \
                                   .tips = {                                                       \
                                       [TIP_SAFEPOINT] = COUNTED_LOOPS                             \
                                   }                                                               \
    }
#define COUNTED_LOOPS                                                                           \
    "Run with -XX:+UseCountedLoopSafepoints, so that a thread can stop inside a long loop. If " \
    "the "                                                                                      \
    "waits remain, -XX:+SafepointTimeout -XX:SafepointTimeoutDelay={number} names the thread."

#define CONCURRENT_COLLECTOR(title)                                                        \
    {                                                                                      \
        title, COLLECTOR_CONCURRENT,                                                       \
            .crowded_share = 0.6, .room_factor = 5, .pause_goal_ms = 100, .tips = {        \
                [TIP_SHORTER_PAUSES] = "Run with -Xmx{heap_size}, so that its cycles end " \
                                       "before the heap is full.",                         \
            }                                                                              \
    }

// clang-format off
static const struct collector_description collectors[] = {
    { "G1", COLLECTOR_MIXED, .crowded_share = 0.65, .room_factor = 3.5, .cycle_threshold = 0.45,
      .pause_goal_ms = 250, .greatest_region_bytes = 32 * MIB, .least_young_share = 0.05,
      .tips = {
          [TIP_HEAP_FOR_SURVIVORS] =
              "Run with -Xmx{heap_size} -XX:G1ReservePercent={number}, which keeps enough regions "
              "free for the survivors.",
          [TIP_YOUNG_SIZE] =
              "Run with -Xms{heap_size} -Xmx{heap_size} -XX:NewSize={young_size}, so that they die "
              "before eden is full. Or let go of them sooner.",
          [TIP_YOUNG_FOR_FEWER_PAUSES] =
              "Run with -Xms{heap_size} -Xmx{heap_size} -Xmn{young_size}, so that it collects less "
              "often. Or let G1 size the young generation, by removing any -Xmn, -XX:MaxNewSize or "
              "low -XX:MaxGCPauseMillis.",
          [TIP_HEAP_FOR_FEWER_PAUSES] =
              "Run with -Xms{heap_size} -Xmx{heap_size}, and without any -Xmn, so that it collects "
              "less often. Or allocate less on hot paths.",
          [TIP_FORCED] = RUN_CONCURRENTLY,
          [TIP_SHORTER_PAUSES] =
              "Run with -XX:MaxGCPauseMillis={number}, and without -Xmn or -XX:NewSize, which "
              "override that goal. For pauses of a millisecond, use -XX:+UseZGC.",
      } },
    { "CMS", COLLECTOR_MIXED, .crowded_share = 0.55, .room_factor = 4, .pause_goal_ms = 200,
      .tips = {
          [TIP_HEAP_FOR_CYCLES] =
              "Run with -Xms{heap_size} -Xmx{heap_size} -XX:CMSInitiatingOccupancyFraction={number} "
              "-XX:+UseCMSInitiatingOccupancyOnly, so that a cycle starts early enough to finish.",
          [TIP_FORCED] = RUN_CONCURRENTLY,
          [TIP_SAFEPOINT] = COUNTED_LOOPS,
      } },
    CONCURRENT_COLLECTOR("ZGC"),
    CONCURRENT_COLLECTOR("Generational ZGC"),
    CONCURRENT_COLLECTOR("Shenandoah"),
    CONCURRENT_COLLECTOR("Generational Shenandoah"),
    BLOCKING_COLLECTOR(0), /* Serial and Parallel */
};

const struct runtime_tuning java_tuning = {
    .runtime = "java",
    .collectors = collectors,
    .tips = {
        [TIP_HEAP_FOR_LIVE_DATA] =
            "Run with -Xmx{heap_size}, or keep less alive: `gcscope doctor` on a heap dump shows "
            "what fills the heap.",
        [TIP_HEAP_FOR_SURVIVORS] =
            "Run with -Xms{heap_size} -Xmx{heap_size}, so that the old generation has room for "
            "what is promoted.",
        [TIP_HEAP_FOR_CYCLES] =
            "Run with -Xms{heap_size} -Xmx{heap_size}, which has room for what the program "
            "allocates during a cycle. Or allocate less, or give the JVM more processors.",
        [TIP_HEAP_FOR_FEWER_PAUSES] =
            "Run with -Xms{heap_size} -Xmx{heap_size}, so that it collects less often. Or "
            "allocate less on hot paths.",
        [TIP_HEAP_FOR_LARGE] =
            "Reuse the arrays, or split them into smaller ones. Run with -Xms{heap_size} "
            "-Xmx{heap_size} until then, so that many fit between two collections. A larger "
            "-XX:G1HeapRegionSize would help only arrays below {size}.",
        [TIP_INITIAL_HEAP] = "Run with -Xms{heap_size}, so that the heap starts at its full size.",
        [TIP_REGION] =
            "Run with -XX:G1HeapRegionSize={size}, which makes them ordinary objects. Or reuse the "
            "arrays, or split them into smaller ones.",
        [TIP_REGION_AND_HEAP] =
            "Run with -XX:G1HeapRegionSize={size} -Xmx{heap_size}, which makes them ordinary "
            "objects in a heap of enough regions. Or reuse the arrays, or split them into smaller "
            "ones.",
        [TIP_REGION_FOR_SOME] =
            "Run with -XX:G1HeapRegionSize={size}, which makes ordinary objects of those below "
            "{number} MB. This input does not show their sizes. Or reuse the arrays, or split them "
            "into smaller ones.",
        [TIP_YOUNG_SIZE] =
            "Run with -Xms{heap_size} -Xmx{heap_size} -Xmn{young_size}, so that they die before "
            "eden is full. Or let go of them sooner.",
        [TIP_YOUNG_FOR_FEWER_PAUSES] =
            "Run with -Xms{heap_size} -Xmx{heap_size} -Xmn{young_size}, so that it collects less "
            "often. Or allocate less on hot paths.",
        [TIP_METADATA_THRESHOLD] =
            "Run with -XX:MetaspaceSize={size}, below which metaspace starts no collection.",
        [TIP_METADATA_LIMIT] =
            "Run with -XX:MetaspaceSize={size} -XX:MaxMetaspaceSize={size}. If that fills too, "
            "class loaders are leaking: `gcscope loaders` on a heap dump lists them.",
        [TIP_METADATA_LEAK] =
            "Take a heap dump: `gcscope loaders` lists the class loaders that pile up. Until then, "
            "-XX:MaxMetaspaceSize={size} keeps them from taking the machine's memory.",
        [TIP_FORCED] =
            "Remove the call. Run with -XX:+DisableExplicitGC if it is a library's, unless the "
            "program relies on it to free direct buffers.",
        [TIP_FORCED_BY_TIMER] =
            "Run with -Dsun.rmi.dgc.server.gcInterval=86400000 "
            "-Dsun.rmi.dgc.client.gcInterval=86400000, since it is RMI, which JMX uses too, that "
            "asks every hour.",
        [TIP_SAFEPOINT] =
            "Run with -XX:+SafepointTimeout -XX:SafepointTimeoutDelay={number}, which names the "
            "thread. Look for a copy of a huge array, a read of a mapped file, or on JDK 8 a long "
            "loop, which -XX:+UseCountedLoopSafepoints mends.",
        [TIP_STARVED] =
            "Give the JVM a larger CPU quota, and keep it out of swap. Run with "
            "-XX:ParallelGCThreads={number} if it can have no more processors.",
        [TIP_STARVED_ALONE] =
            "Give the JVM a processor of its own or a larger CPU quota, and keep it out of swap. If "
            "its disk is busy, use -XX:+PerfDisableSharedMem and, from JDK 17, -Xlog:async.",
        [TIP_PAGING] =
            "Run with -Xms{heap_size} -XX:+AlwaysPreTouch, so that the heap gets its pages at "
            "start-up, and keep the JVM out of swap.",
        [TIP_SHORTER_PAUSES] =
            "Run with -XX:+UseG1GC -XX:MaxGCPauseMillis={number} -Xmx{heap_size} in place of this "
            "collector, or for pauses of a millisecond use -XX:+UseZGC.",
        [TIP_LEAK] =
            "Find what holds them: run `gcscope doctor` on two heap dumps, or on the one that "
            "-XX:+HeapDumpOnOutOfMemoryError writes. A larger heap, such as -Xmx{heap_size}, only "
            "buys time, unless the program needs all of this data.",
        [TIP_BUFFERS] =
            "Run with -Djdk.nio.maxCachedBufferSize=262144 -XX:MaxDirectMemorySize={size} "
            "-XX:+ExplicitGCInvokesConcurrent. The first stops threads from keeping large I/O "
            "buffers, and the others have the JVM free dead buffers before they take more. A "
            "program that uses more at once then gets an OutOfMemoryError, which shows where.",
        [TIP_NATIVE] =
            "Close what owns native memory, such as Inflater and ZipFile, and bound thread pools. "
            "With -XX:NativeMemoryTracking=detail, `jcmd PID VM.native_memory detail.diff` gives "
            "the JVM's own call sites, and a malloc profiler those of native libraries.",
    },
    .initial_heap_flag = " -Xms{heap_size}",
    .heap_limit_flag = " -Xmx{heap_size}",
    .forcing_call = "System.gc()",
    .timer_seconds = 3600,
    .pause_goal_setting = "-XX:MaxGCPauseMillis",
    .metadata_limit_reasons = PATTERNS("Metadata GC Clear Soft References", "Last ditch collection"),
    .lone_native_categories = PATTERNS("Java Heap", "Metaspace", "Class", "Code", "Compiler", "GC*",
                                       "Arena Chunk", "Tracing", "Native Memory Tracking"),
    .first_metadata_threshold_bytes = 21 * MIB,
};
// clang-format on
