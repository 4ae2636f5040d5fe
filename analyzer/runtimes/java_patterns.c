/* The leaks that are known on the JVM. */
#include "analyzer/runtimes/shared_patterns.h"

// clang-format off
#define MANY .least_alike = 16
#define VERY_MANY .least_alike = 100
#define CONCURRENT "java.util.concurrent."

#define THREAD_LOCAL_ENTRY PATTERNS("java.lang.ThreadLocal$ThreadLocalMap$Entry")
#define THREAD_LOCAL WORDS({ "local", WORDING_HOLDER, .walk = WALK(FIELD("referent")), .otherwise = "that holds them" })
#define SHUTDOWN_HOOKS PATTERNS("class java.lang.ApplicationShutdownHooks")
#define THREAD .bases = PATTERNS("java.lang.Thread")
#define FUTURE .bases = PATTERNS(CONCURRENT "CompletableFuture")
#define SCHEDULED_TASK PATTERNS(CONCURRENT "ScheduledThreadPoolExecutor$ScheduledFutureTask")
#define OWN_TASK { "task", WORDING_TYPE, .walk = WALK(IS(.is_programs = true)) },                  \
                 { "task", WORDING_TYPE, .walk = WALK(BELOW(.is_programs = true, .depth = 3)) },   \
                 { "task", WORDING_TYPE, .walk = WALK(SEARCH(.is_programs = true, .depth = 3)), .otherwise = "its task" }

/* A loader of which there are several. It is dead if it was closed, or if its shortest path is
 * through one of its own classes, so that no container lists it. */
#define SEVERAL_LOADERS .is_loader = true, .least_alike = 2, .unless_types = PATTERNS("jdk.internal.*", "sun.*")
#define IS_CLOSED NUMBER("ucp.closed", 1, 1)
#define IS_ONLY_PINNED IS(.least_alike = 3), HAS(ABOVE(.depth = 1, .types = PATTERNS("class *", "java.security.ProtectionDomain")))
#define KEEPS_CLASSES " Each loader keeps all its classes and their static fields."
#define ITS_DEFINER TO(.fields = PATTERNS("<loader>"), SEVERAL_LOADERS)
#define LOADER_IN_THREAD_LOCAL                                                                     \
    .id = "class-loader", .is_waste = true, .holder = "{local}",                                   \
    .cause = "Old class loaders cannot be unloaded, because the thread-local {local} still has a " \
             "value of one of their classes on threads that live on." KEEPS_CLASSES,               \
    .fix = "Call remove() on the thread-local in a finally block, or renew the pool's threads "    \
           "when the code is unloaded."
#define PINNED_LOADER(...)                                                                         \
    { .id = "class-loader", .shape = WALK(__VA_ARGS__), .anchor_is_item = true, .is_waste = true,  \
      .cause = "Old class loaders cannot be unloaded, because {holder} still refers to each, or "  \
               "to a class or object of its own." KEEPS_CLASSES,                                   \
      .fix = "Remove that reference when the code is unloaded. Keep data about classes in a "      \
             "ClassValue, and reuse a loader where the code is the same." }

static const struct leak_pattern patterns[] = {
    { LOADER_IN_THREAD_LOCAL, .anchor_is_item = true,
      .shape = WALK(IS(SEVERAL_LOADERS), ABOVE(.types = THREAD_LOCAL_ENTRY)),
      .words = WORDS({ "local", WORDING_HOLDER, .walk = WALK(ABOVE(.types = THREAD_LOCAL_ENTRY), FIELD("referent")),
                       .otherwise = "of the old code" }) },
    { LOADER_IN_THREAD_LOCAL, .holds_from_afar = true, .words = THREAD_LOCAL,
      .shape = WALK(IS(.types = THREAD_LOCAL_ENTRY), FIELD("value"), ITS_CLASS(.least_alike = 2), ITS_DEFINER) },
    { .id = "class-loader", .anchor_is_item = true, .is_waste = true,
      .shape = WALK(IS(SEVERAL_LOADERS), ABOVE(.types = SHUTDOWN_HOOKS)),
      .cause = "Old class loaders cannot be unloaded, because the code of each registered a "
               "shutdown hook, which the JVM keeps until it exits." KEEPS_CLASSES,
      .fix = "Call Runtime.removeShutdownHook when the code is unloaded." },
    { .id = "class-loader", .anchor_is_item = true,
      .shape = WALK(IS(SEVERAL_LOADERS), IS_CLOSED, ABOVE(THREAD, .depth = 4), FRAME("*")),
      .words = WORDS({ "thread", WORDING_THREAD, .walk = WALK(ABOVE(THREAD, .depth = 4)), .otherwise = "one of theirs" }),
      .cause = "Closed class loaders cannot be unloaded, because threads that still run, such as "
               "{thread}, refer to them." KEEPS_CLASSES,
      .fix = "Stop the threads, timers and executors that the code started when it is unloaded, and "
             "reset the context class loader of those that stay." },
    PINNED_LOADER(IS(SEVERAL_LOADERS), IS_CLOSED),
    PINNED_LOADER(IS(SEVERAL_LOADERS), IS_ONLY_PINNED),
    PINNED_LOADER(IS(.is_class = true, .least_alike = 2), ITS_DEFINER, IS_ONLY_PINNED),
    PINNED_LOADER(IS(.is_programs = true), ITS_CLASS(.least_alike = 3), ITS_DEFINER, IS_ONLY_PINNED),

    { .id = "buffer-cache",
      .shape = WALK(IS(.types = PATTERNS("sun.nio.ch.Util$BufferCache"))),
      .holder = "sun.nio.ch.Util.bufferCache, in each thread that did I/O",
      .cause = "For channel I/O on a heap buffer, the JDK borrows a direct buffer of the same size. "
               "Each thread then caches that outside the heap for as long as it lives.",
      .fix = "Run with -Djdk.nio.maxCachedBufferSize=262144, read and write in small pieces, or use "
             "direct buffers of your own." },
    { .id = "thread-local", .side = ON_THE_WAY_UP, .is_waste = true,
      .shape = WALK(IS(.types = THREAD_LOCAL_ENTRY, MANY), FIELD("referent"), IS(MANY), MARK, RESTART,
                    FIELD("value"), SEARCH(.is_marked = true)),
      .words = THREAD_LOCAL, .holder = "{local}",
      .cause = "Each value of the thread-local {local} refers back to its own ThreadLocal, so the "
               "entry is never cleared, and stays for as long as the thread lives.",
      .fix = "Call remove() on each thread when the owner is closed, make the thread-local static, "
             "or take the reference to the owner out of the value." },
    { .id = "thread-local", .side = ON_THE_WAY_UP, .is_waste = true,
      .shape = WALK(IS(.types = THREAD_LOCAL_ENTRY, MANY), LACKS(FIELD("referent"))),
      .cause = "These are values of thread-locals that have been collected. A thread drops such "
               "stale entries only now and then, as it uses other thread-locals.",
      .fix = "Make the ThreadLocal static in place of creating one for each object, or call remove()." },
    { .id = "thread-local", .side = ON_THE_WAY_UP, .is_waste = true, .holds_from_afar = true,
      .shape = WALK(IS(.types = THREAD_LOCAL_ENTRY)),
      .words = THREAD_LOCAL, .holder = "{local}",
      .cause = "The thread-local {local} keeps its value, with all that was added to it, for as "
               "long as each thread lives. A pool's threads do not end.",
      .fix = "Call remove() on the thread-local in a finally block when the task is done. If it is "
             "a library's, use the library's call for that, such as MDC.clear()." },

    { .id = "weak-map", .side = ON_THE_WAY_UP, .is_waste = true,
      .shape = WALK(IS(.types = PATTERNS("java.util.WeakHashMap$Entry"), MANY), FIELD("referent"), MARK, RESTART,
                    FIELD("value"), HAS(IS(.is_unmarked = true)), SEARCH(.is_marked = true)),
      .cause = "Each value in the WeakHashMap {holder} refers to its own key. The map holds its "
               "values strongly, so no key is ever collected and no entry is dropped.",
      .fix = "Take the reference to the key out of the value, wrap it in a WeakReference, or remove "
             "the entries yourself." },
    { .id = "weak-map", .side = ON_THE_WAY_UP, .is_waste = true,
      .shape = WALK(IS(.types = PATTERNS("java.util.WeakHashMap$Entry"), MANY), FIELD("referent"), MARK, RESTART,
                    FIELD("value"), IS(.is_marked = true)),
      .cause = "Each value in the WeakHashMap {holder} is its own key. The map holds its values "
               "strongly, so no key is ever collected and no entry is dropped.",
      .fix = "Store a WeakReference as the value, or use Collections.newSetFromMap." },
    { .id = "stale-weak-map", .side = ON_THE_WAY_UP, .is_ordinary = true,
      .shape = WALK(IS(.types = PATTERNS("java.util.WeakHashMap$Entry"), MANY), LACKS(FIELD("referent"))),
      .cause = "The keys of these entries have been collected, but the WeakHashMap {holder} drops "
               "their values only when it is next used.",
      .fix = "Remove entries when they are finished with, or call size() on the map now and then." },
    CLEARED_REFERENCE_PATTERN(IS(.bases = PATTERNS("java.lang.ref.WeakReference", "java.lang.ref.SoftReference"), VERY_MANY),
                              LACKS(FIELD("referent"))),

    { .id = "cancelled-tasks", .side = ON_THE_WAY_UP, /* FutureTask's states from 4 on are cancelled. */
      .shape = WALK(IS(.types = SCHEDULED_TASK, MANY), NUMBER("state", 4, 6)),
      .cause = "These tasks were cancelled, but the scheduled executor {holder} keeps a cancelled "
               "task in its queue until its delay is over.",
      .fix = "Call setRemoveOnCancelPolicy(true) on the ScheduledThreadPoolExecutor." },
    { .id = "periodic-tasks", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.types = SCHEDULED_TASK, MANY), LACKS(NUMBER("period", 0, 0)), NUMBER("state", 0, 0)),
      .words = WORDS(OWN_TASK), .fallback_holder = "the executors that repeat {task}",
      .cause = "Periodic tasks were scheduled and never cancelled. The executor keeps each {task} "
               "for ever, with all that it refers to.",
      .fix = "Keep the ScheduledFuture, and cancel it when its owner is closed." },
    { .id = "delayed-tasks", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.types = SCHEDULED_TASK, VERY_MANY)),
      .words = WORDS(OWN_TASK), .fallback_holder = "the scheduled executor that is to run {task}",
      .cause = "Scheduled tasks, such as timeouts, wait in the executor's queue until their delay is "
               "over. They have not been cancelled, so each keeps {task} until then.",
      .fix = "Cancel each when it is no longer needed, and call setRemoveOnCancelPolicy(true)." },
    { .id = "cancelled-tasks", .side = ON_THE_WAY_UP, /* TimerTask.CANCELLED is 3. */
      .shape = WALK(IS(.bases = PATTERNS("java.util.TimerTask"), MANY), NUMBER("state", 3, 3),
                    ABOVE(.types = PATTERNS("java.util.TaskQueue"), .depth = 2)),
      .cause = "These tasks were cancelled, but a java.util.Timer keeps a cancelled task in its "
               "queue until it is due.",
      .fix = "Call purge() on the timer, or use a ScheduledThreadPoolExecutor with "
             "setRemoveOnCancelPolicy(true)." },
    { .id = "timer", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.bases = PATTERNS("java.util.TimerTask"), MANY), ABOVE(.types = PATTERNS("java.util.TaskQueue"), .depth = 2)),
      .words = WORDS(OWN_TASK), .fallback_holder = "the timers that run {task}",
      .cause = "Timer tasks were scheduled and never cancelled. The timer's thread keeps each {task}, "
               "with all that it refers to.",
      .fix = "Cancel the task, or the Timer, when its owner is closed." },
    { .id = "timer", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.types = PATTERNS("*.netty.util.HashedWheelTimer$HashedWheelTimeout"), VERY_MANY)),
      .words = WORDS({ "task", WORDING_TYPE, .walk = WALK(FIELD("task")), .otherwise = "its task" }),
      .holder = "the HashedWheelTimer that is to run {task}",
      .cause = "Timeouts wait in a HashedWheelTimer until they are due. Each keeps {task}, with all that "
               "it refers to, until then.",
      .fix = "Keep the Timeout that newTimeout returns, and cancel it when the work finishes first." },
    { .id = "backpressure", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.types = PATTERNS("*.netty.channel.ChannelOutboundBuffer$Entry"), VERY_MANY), FIELD("msg")),
      .cause = "Messages were written to a Netty channel, and wait in its outbound buffer. They have not "
               "been flushed, or the peer reads more slowly than they come.",
      .fix = "Call flush(), and stop writing while Channel.isWritable() is false." },
    { .id = "completion-service", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.fields = PATTERNS("completionQueue"), .least_entries = 16)),
      .cause = "The completion service {holder} queues every finished task with its result, and "
               "these were never taken.",
      .fix = "Call take() or poll() for each task, or submit to the executor itself." },
    { .id = "executor-backlog", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.least_entries = 100), FROM(.fields = PATTERNS("workQueue"), .bases = PATTERNS(CONCURRENT "ThreadPoolExecutor"))),
      .fallback_holder = "the queue of the executor that is to run {items}",
      .cause = "The executor has a backlog: these tasks wait to run in {holder}, because they are "
               "submitted faster than its threads finish them.",
      .fix = "Give the ThreadPoolExecutor a bounded queue and a rejection policy, such as "
             "CallerRunsPolicy. `gcscope threads` shows whether its threads are stuck." },
    { .id = "executor-backlog", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.least_references = 100), ABOVE(.types = PATTERNS(CONCURRENT "ForkJoinPool$WorkQueue"), .depth = 1)),
      .fallback_holder = "the queue of the ForkJoinPool that is to run {items}",
      .cause = "The ForkJoinPool has a backlog: tasks are submitted faster than its threads finish "
               "them, and its queues have no limit.",
      .fix = "Limit the tasks in flight, as with a Semaphore, or use an executor with a bounded queue." },

    { .id = "pending-future", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.types = PATTERNS(CONCURRENT "CompletableFuture$*"), MANY),
                    ABOVE(FUTURE, .depth = 2), LACKS(FIELD("result")), LACKS(IS(MANY))),
      .cause = "The future {holder} has not completed, and it keeps every stage that was attached to "
               "it, with all that those refer to, until it does.",
      .fix = "Do not attach a stage to a long-lived future for each call. Keep the calls in a set, "
             "remove each when it ends, and let one stage of that future go through the set." },
    { .id = "pending-future", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(FUTURE, VERY_MANY), LACKS(FIELD("result"))),
      .cause = "These futures are pending: they have not completed, and {holder} keeps each, with the "
               "stages that wait for it.",
      .fix = "Complete and remove each future on every path, failure, timeout and disconnection too." },
    FINISHED_WAITS_PATTERN("been cancelled", IS(FUTURE, VERY_MANY), FIELD("result"),
                           TO(.fields = PATTERNS("ex"), .types = PATTERNS(CONCURRENT "CancellationException"))),
    FINISHED_WAITS_PATTERN("failed or timed out", IS(FUTURE, VERY_MANY), FIELD("result"), FIELD("ex")),
    /* A cache of futures looks the same. */
    { .id = "finished-futures", .side = ON_THE_WAY_UP, .is_ordinary = true,
      .shape = WALK(IS(FUTURE, VERY_MANY)),
      .cause = "These futures have completed, but were not removed from {holder}. Each keeps its result.",
      .fix = "Remove each future when it completes. If they are a cache, give it a size limit or an expiry." },

    { .id = "shutdown-hook", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.fields = PATTERNS("hooks")), ABOVE(.types = SHUTDOWN_HOOKS, .depth = 1)),
      .cause = "A shutdown hook is added again and again, and never removed. The JVM keeps each, with "
               "all that it refers to, until it exits.",
      .fix = "Call Runtime.removeShutdownHook when the owner is closed, or add one hook for all." },
    { .id = "delete-on-exit", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.fields = PATTERNS("files")), ABOVE(.types = PATTERNS("class java.io.DeleteOnExitHook"), .depth = 1)),
      .cause = "File.deleteOnExit() keeps each path until the JVM exits, even if the file has been deleted.",
      .fix = "Delete each file when it is finished with, and do not call deleteOnExit()." },
    { .id = "mbean", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.types = PATTERNS("com.sun.jmx.mbeanserver.NamedObject")), BELOW(.is_programs = true, MANY)),
      .cause = "MBeans are registered and not unregistered. The MBean server keeps each, with all that "
               "it refers to.",
      .fix = "Call MBeanServer.unregisterMBean when the object is shut down." },
    { .id = "suppressed-exceptions", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.fields = PATTERNS("suppressedExceptions"), .least_entries = 16)),
      .cause = "One exception object, in {holder}, is used again and again, and keeps every "
               "suppressed exception that addSuppressed or try-with-resources adds to it.",
      .fix = "Throw a new exception each time, or construct the shared one with enableSuppression false." },
    { .id = "object-stream", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.types = PATTERNS("java.io.Object*putStream$HandleTable"))),
      .words = WORDS({ "written", WORDING_TYPE, .walk = WALK(FIELD("objs", "entries"), TO(.is_programs = true)),
                       .otherwise = "these" }),
      .cause = "The object stream {holder} remembers every object that has passed through it, such as "
               "{written}, so that it can refer back to them.",
      .fix = "Call reset() on the ObjectOutputStream after each message or batch." },
    { .id = "cleaner", .side = ON_THE_WAY_UP, .is_waste = true,
      .shape = WALK(IS(.types = PATTERNS("jdk.internal.ref.CleanerImpl$PhantomCleanableRef"), MANY), FIELD("referent"), MARK,
                    RESTART, FIELD("action"), LACKS(IS(.is_unmarked = true), LACKS(SEARCH(.is_marked = true, .depth = 3)))),
      .fallback_holder = "the Cleaner that each {items} is registered with",
      .cause = "Each cleaning action is, or refers to, the object that it is to clean up after, so the "
               "Cleaner keeps that object reachable for ever.",
      .fix = "Make the action a static class that has only the resource, and does not capture `this`." },
    { .id = "class-lock", .side = ON_THE_WAY_UP, .is_ordinary = true,
      .shape = WALK(IS(.fields = PATTERNS("parallelLockMap"))),
      .cause = "A class loader keeps a lock for every class name that it was asked for, even if there "
               "is no such class.",
      .fix = "Do not look up names that come from data, or remember the misses in a bounded cache." },

    { .id = "unclosed-executor", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(THREAD, MANY), FRAME(CONCURRENT "ThreadPoolExecutor.getTask"),
                    SEARCH(.bases = PATTERNS(CONCURRENT "ThreadPoolExecutor"), .depth = 3, MANY)),
      .words = WORDS({ "thread", WORDING_THREAD, .otherwise = "these" }, OWN_TASK),
      .fallback_holder = "the idle threads of many executors, such as {thread}, each with {task}",
      .cause = "Executors are created and never shut down. Their idle threads keep each one alive.",
      .fix = "Call shutdown() when the owner is closed, or share one executor." },
    { .id = "running-threads", .side = ON_THE_WAY_UP, .is_ordinary = true,
      .shape = WALK(IS(THREAD, .least_alike = 50), FRAME("*"), LACKS(FRAME(CONCURRENT "ThreadPoolExecutor.getTask"))),
      .words = WORDS({ "thread", WORDING_THREAD, .otherwise = "these" }),
      .cause = "Many threads, such as {thread}, were started and have not ended. Each keeps all that it "
               "refers to while it runs or waits.",
      .fix = "Stop each thread when its owner is closed. `gcscope threads` shows where they wait." },
    { .id = "ended-threads", .side = ON_THE_WAY_UP, /* JVMTI's state for a thread that has ended is 2. */
      .shape = WALK(IS(THREAD, MANY), NUMBER("threadStatus|holder.threadStatus", 2, 2)),
      .cause = "These threads have ended, but were not removed from {holder}.",
      .fix = "Remove each thread's entry when it ends, in a finally block." },

    { .id = "region-waste", .is_waste = true,
      .shape = WALK(IS(.wastes_regions = true)),
      .cause = "Each of these arrays is humongous, so G1 gives it whole regions of its own. With its "
               "header it fills them badly, and a third of that space or more is wasted, on top of this figure.",
      .fix = "Make the arrays a little smaller than a multiple of the region size, split them, or "
             "raise -XX:G1HeapRegionSize." },
    { .id = "view",
      .shape = WALK(IS(.types = PATTERNS("java.util.*$*SubList"), MANY), BELOW(.fields = PATTERNS("root", "parent"), .depth = 1)),
      .cause = "Each subList() is only a view, and keeps the whole list that it was taken from.",
      .fix = "Copy the part that is needed, as with new ArrayList<>(list.subList(...))." },

    LISTENER_PATTERN(.side = ON_THE_CONTAINER, .shape = WALK(IS(.fields = LISTENER_NAMES), THE_ITEM(VERY_MANY))),
    LISTENER_PATTERN(.side = ON_THE_WAY_UP, .shape = WALK(IS(.types = PATTERNS("*Listener", "*Observer", "*Subscriber", "*Subscription",
                                                                              "*ListenerProxy"), VERY_MANY))),
    { .id = "statements", .side = ON_THE_WAY_UP, .is_ordinary = true,
      .shape = WALK(IS(.types = PATTERNS("*PreparedStatement", "*CallableStatement", "*.JdbcStatement", "*.PgStatement",
                                         "*.StatementImpl", "*ResultSet", "*ResultSetImpl"), VERY_MANY)),
      .cause = "These are JDBC statements or result sets, in {holder}. A connection keeps each until it is "
               "closed, and a long-lived connection may never close them itself.",
      .fix = "Close each with try-with-resources. If they are in a statement cache, limit its size." },
    { .id = "unreturned", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.types = PATTERNS("*.pool2.impl.DefaultPooledObject"), VERY_MANY), FIELD("state"),
                    FROM(.fields = PATTERNS("ALLOCATED"))),
      .cause = "These objects were borrowed from the pool in {holder} and not returned. The pool lists each "
               "for as long as it is out.",
      .fix = "Call returnObject in a finally block, or close what was borrowed. Set the pool's maxTotal too." },
    { .id = "outer-instance", .side = ON_THE_WAY_DOWN, .is_ordinary = true,
      .shape = WALK(IS(.fields = PATTERNS("this$0"), .is_programs = true, MANY), ABOVE(.depth = 1), MARK, THE_ITEM(.is_marked = true)),
      .words = WORDS({ "outer", WORDING_TYPE, .otherwise = "object" }),
      .cause = "{holder} keeps each {items} that was added and not removed. That is an inner class, so "
               "it captures the enclosing {outer} that made it, which has most of the bytes.",
      .fix = "Remove them when they are finished with. If they have to stay, make the class static, and "
             "give it only what it needs." },
    LOST_KEYS_PATTERN("WeakHashMap"),
    QUEUE_PATTERNS(IS(.bases = PATTERNS("java.util.*Queue", "java.util.*Deque"), .unless_types = PATTERNS("java.util.TaskQueue"))),
    BUFFER_PATTERN(IS(.bases = PATTERNS("java.lang.AbstractStringBuilder", "java.io.ByteArrayOutputStream", "java.io.CharArrayWriter"))),
    { 0 },
};

const struct runtime_leaks java_leaks = {
    .patterns = patterns,
    .general = general_leak_patterns,
    .outside = OUTSIDE_OWNERS(
        /* A slice has no cleaner, and a mapped file's buffer has a descriptor. */
        { "direct buffers", PATTERNS("java.nio.DirectByteBuffer"),
          WALK(HAS(FIELD("cleaner")), LACKS(FIELD("fd"))), .size_path = "capacity",
          .fix = "Reuse a few direct buffers, or let go of them: their memory is freed only when "
                 "they are collected. -XX:MaxDirectMemorySize sets a limit." },
        { "zip streams", PATTERNS("java.util.zip.Inflater", "java.util.zip.Deflater"),
          WALK(LACKS(NUMBER("zsRef.address", 0, 0))), .many = 500, .many_alone = 2000,
          .fix = "Call end() on each Inflater and Deflater, or close the stream that has it." },
        { "open files and sockets", PATTERNS("java.io.FileDescriptor"), WALK(NUMBER("fd", 0, INT32_MAX)), .many = 500,
          .fix = "Close each stream, channel or socket, with try-with-resources." },
        { "threads", PATTERNS("java.lang.Thread", "java.util.TimerThread"), WALK(FRAME("*")), .many = 200,
          .fix = "Shut down each executor and cancel each Timer when its owner is closed, or share one." }),
};
// clang-format on
