/* The leaks that are known on the JVM. */
#include "analyzer/runtimes/patterns.h"

// clang-format off
#define THREAD_LOCAL_ENTRY PATTERNS("java.lang.ThreadLocal$ThreadLocalMap$Entry")

/* A loader of which there are several, and that is kept from outside. */
#define DEAD_LOADER IS(.is_loader = true, .least_alike = 2, .unless_types = PATTERNS("jdk.internal.*", "sun.*"))

static const struct leak_pattern patterns[] = {
    { .id = "class-loader",
      .shape = WALK(DEAD_LOADER, ABOVE(.types = THREAD_LOCAL_ENTRY)),
      .words = WORDS({ "local", WORDING_HOLDER, .walk = WALK(ABOVE(.types = THREAD_LOCAL_ENTRY), FIELD("referent")),
                       .otherwise = "of the old code" }),
      .holder = "{local}",
      .anchor_is_item = true,
      .cause = "Old class loaders cannot be unloaded, because the thread-local {local} still has a "
               "value of one of their classes on threads that live on. Each loader keeps all its "
               "classes and their static fields.",
      .fix = "Call remove() on the thread-local in a finally block, or renew the pool's threads "
             "when the code is unloaded." },

    { .id = "thread-local",
      .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.types = THREAD_LOCAL_ENTRY)),
      .words = WORDS({ "local", WORDING_HOLDER, .walk = WALK(FIELD("referent")), .otherwise = "that holds them" }),
      .holder = "{local}",
      .cause = "The thread-local {local} keeps its value for as long as each thread lives, and a "
               "pool's threads do not end.",
      .fix = "Call remove() on the thread-local in a finally block when the task is done." },
    { 0 },
};

const struct runtime_leaks java_leaks = {
    .patterns = patterns,
    .outside = OUTSIDE_OWNERS(
        /* A slice has no cleaner, and a mapped file's buffer has a descriptor. */
        { "direct buffers", PATTERNS("java.nio.DirectByteBuffer"),
          WALK(HAS(FIELD("cleaner")), LACKS(FIELD("fd"))), .size_path = "capacity",
          .fix = "Reuse a few direct buffers, or let go of them: their memory is freed only when "
                 "they are collected. -XX:MaxDirectMemorySize sets a limit." },
        { "zip streams", PATTERNS("java.util.zip.Inflater", "java.util.zip.Deflater"), .many = 500,
          .fix = "Call end() on each Inflater and Deflater, or close the stream that has it." }),
};
// clang-format on
