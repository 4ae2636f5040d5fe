/* The leaks that are known on .NET. Only a core or a snapshot by copy has the names of fields, and
 * spells a nested type with the one around it. */
#include "analyzer/runtimes/shared_patterns.h"

// clang-format off
#define MANY .least_alike = 16
#define VERY_MANY .least_alike = 100

#define NODE .types = PATTERNS("*CancellationTokenSource+CallbackNode", "CallbackNode")
/* Many tokens with a registration each are another leak, so the node must have a neighbour. */
#define CALLBACK_NODE IS(NODE, MANY), HAS(TO(NODE))
/* The way to a token's callbacks is often through another's registration, which explains nothing. */
#define TOKEN_OWNER                                                                                \
    .words = WORDS({ "source", WORDING_HOLDER, .walk = WALK(FIELD("Registrations"), FIELD("Source")) }), \
    .holder = "{source}"
#define EXTENSIONS "Microsoft.Extensions."
#define TIMER IS(.types = PATTERNS("System.Threading.TimerQueueTimer"), MANY)
#define TIMERS "the runtime's TimerQueue, with the timers "
#define DELAY .types = PATTERNS("*DelayPromise*")
#define CONTEXT .types = PATTERNS("System.Threading.ExecutionContext")
#define WEAK_TABLE .types = PATTERNS("System.Runtime.CompilerServices.ConditionalWeakTable<*>")
#define THREAD_LOCAL_SLOT PATTERNS("System.Threading.ThreadLocal+LinkedSlot<*>", "LinkedSlot<*>")
#define TASK .bases = PATTERNS("System.Threading.Tasks.Task")
/* A task's flags for "ran to completion", "cancelled" and "faulted". */
#define IS_UNFINISHED(path) FLAGS(path, 0x1600000, 0)
#define CANCELLED 0x400000
#define TASK_SOURCES IS(.bases = PATTERNS("System.Threading.Tasks.TaskCompletionSource*"), VERY_MANY)
#define WITHOUT_VALUES(...) IS(.types = PATTERNS(__VA_ARGS__)), LACKS(IS(.least_entries = 1)), THE_ITEM(MANY)
#define OWN(key, text) { key, WORDING_TYPE, .walk = WALK(THE_ITEM(.is_programs = true)) },         \
                       { key, WORDING_TYPE, .walk = WALK(BELOW(.is_programs = true)) },            \
                       { key, WORDING_TYPE, .walk = WALK(SEARCH(.is_programs = true, .depth = 3)), .otherwise = (text) }
#define UNFINISHED_TASKS(...)                                                                      \
    { .id = "pending-task", .side = ON_THE_WAY_UP, .shape = WALK(__VA_ARGS__),                     \
      .cause = "These tasks are pending: nothing has completed them, and {holder} keeps each, with " \
               "whatever awaits it.",                                                              \
      .fix = "Complete or cancel each task, and remove it, when its wait is given up: on a timeout, " \
             "on failure, or when it loses a Task.WhenAny." }

static const struct leak_pattern patterns[] = {
    { .id = "pool", .side = ON_THE_WAY_UP, .is_harmless = true, .holds_from_afar = true,
      .shape = WALK(IS(.types = PATTERNS("System.Buffers.*ArrayPool<*>", "System.Buffers.SharedArrayPoolThreadLocalArray[]"))),
      .cause = "ArrayPool keeps the buffers that were returned to it, for the next caller. The "
               "shared pool drops those that stay unused, and sooner when memory is short.",
      .fix = "Nothing needs to change. To keep less, rent fewer buffers at once, or use a pool of "
             "your own from ArrayPool<T>.Create." },

    { .id = "load-context", .anchor_is_item = true,
      .shape = WALK(IS(.fields = PATTERNS("<load context>"), .least_alike = 2)),
      .cause = "Collectible load contexts cannot unload, because {holder} still refers to a type or "
               "object of each. A context keeps all its assemblies and their static fields.",
      .fix = "Remove those references before calling Unload(). Keep data about types in a "
             "ConditionalWeakTable." },
    { .id = "load-context", .anchor_is_item = true,
      .shape = WALK(IS(.bases = PATTERNS("System.Runtime.Loader.AssemblyLoadContext"), .least_alike = 3)),
      .words = WORDS({ "context", WORDING_TYPE, .otherwise = "object" }), .fallback_holder = "the runtime, which keeps each {context}",
      .is_ordinary = true,
      .cause = "These load contexts have not been unloaded. Each keeps all its assemblies and their "
               "static fields.",
      .fix = "Make each context collectible, call Unload() on it, and drop all references into it." },
    { .id = "assemblies", .side = ON_THE_WAY_UP, .is_ordinary = true,
      .shape = WALK(IS(.types = PATTERNS("System.Reflection.RuntimeAssembly", "System.Reflection.Emit.*AssemblyBuilder"), VERY_MANY)),
      .fallback_holder = "the runtime, which keeps each {items}",
      .cause = "Assemblies are loaded or generated again and again, and the runtime never unloads one "
               "that is not collectible.",
      .fix = "Make each once and reuse it. The usual sources are an XmlSerializer made with more than a "
             "type and a namespace, Assembly.Load of bytes, compiled XSLT, scripts and proxies." },

    { .id = "captured-context",
      .shape = WALK(TIMER, BELOW(CONTEXT, .depth = 1)),
      .words = WORDS({ "value", WORDING_TYPE, .walk = WALK(BELOW(.is_programs = true)), .otherwise = "these" }),
      .fallback_holder = TIMERS "that captured {value}",
      .cause = "Each timer captured the execution context in which it was created, and so keeps its "
               "AsyncLocal values, such as {value}, for as long as it lives.",
      .fix = "Create the timer inside `using (ExecutionContext.SuppressFlow())`." },
    { .id = "linked-token-source",
      .shape = WALK(CALLBACK_NODE, TO(.types = PATTERNS("*Linked*CancellationTokenSource"))), TOKEN_OWNER,
      .cause = "Linked token sources are never disposed of, so each stays registered with the "
               "long-lived token of {holder}.",
      .fix = "Dispose of what CancellationTokenSource.CreateLinkedTokenSource returns, with `using`." },
    { .id = "delay", .side = ON_THE_WAY_UP,
      .shape = WALK(CALLBACK_NODE, TO(DELAY)), TOKEN_OWNER,
      .cause = "Each Task.Delay that has not ended stays registered with the long-lived token of {holder}.",
      .fix = "Give each delay a token source of its own, and cancel and dispose of that when the wait "
             "is over. Or use Task.WaitAsync." },
    { .id = "change-callback", .side = ON_THE_WAY_UP,
      .shape = WALK(CALLBACK_NODE, TO(.types = PATTERNS(EXTENSIONS "Primitives.ChangeToken+ChangeTokenRegistration<*>"))),
      TOKEN_OWNER,
      .cause = "Callbacks are registered with ChangeToken.OnChange and never unregistered. The token in "
               "{holder} keeps each, with all that it captured.",
      .fix = "Dispose of what ChangeToken.OnChange returns, or register once and not for each request." },
    { .id = "token-registration", .side = ON_THE_WAY_UP,
      .shape = WALK(CALLBACK_NODE), TOKEN_OWNER,
      .cause = "Callbacks are registered with the long-lived token of {holder}, and never unregistered. "
               "Each keeps all that it captured.",
      .fix = "Dispose of what CancellationToken.Register returns when the work is done, and end any "
             "wait that was given this token." },
    { .id = "delay",
      .shape = WALK(TIMER, TO(DELAY)),
      .fallback_holder = TIMERS "of Task.Delay",
      .cause = "Each Task.Delay keeps its timer, and whatever awaits it, until the delay is over, even if "
               "it has lost a Task.WhenAny.",
      .fix = "Cancel the delay when the work finishes first, or use Task.WaitAsync. End any loop that "
             "awaits it when its owner is disposed of." },
    { .id = "token-timeout",
      .shape = WALK(TIMER, TO(.types = PATTERNS("System.Threading.CancellationTokenSource*"))),
      .fallback_holder = TIMERS "of each CancellationTokenSource with a timeout",
      .cause = "Token sources with a timeout are not disposed of, so a timer keeps each until it is due.",
      .fix = "Dispose of each CancellationTokenSource, with `using`." },
    { .id = "timer", .side = ON_THE_WAY_UP,
      .shape = WALK(TIMER),
      .words = WORDS(OWN("owner", "its callback")), .fallback_holder = TIMERS "that refer to {owner}",
      .cause = "Timers are started and never disposed of. The runtime keeps each timer, and "
               "with it {owner}, even when nothing else refers to that.",
      .fix = "Dispose of the timer when its owner is finished with, or give it only a weak reference to "
             "the owner." },
    { .id = "captured-context",
      .shape = WALK(IS(CONTEXT, MANY), BELOW(.is_programs = true)),
      .words = WORDS({ "value", WORDING_TYPE, .walk = WALK(BELOW(.is_programs = true)), .otherwise = "these" }),
      .cause = "Each of these captured the execution context in which it was created, and so keeps its "
               "AsyncLocal values, such as {value}.",
      .fix = "Start long-lived work inside `using (ExecutionContext.SuppressFlow())`, or clear the value "
             "when its request ends." },
    { .id = "async-locals", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(CONTEXT), LACKS(IS(MANY)),
                    HAS(SEARCH(.types = PATTERNS("System.Threading.AsyncLocal<*>"), VERY_MANY, .depth = 4))),
      .words = WORDS(OWN("owner", "its value")), .fallback_holder = "an ExecutionContext, which keeps each {owner}",
      .cause = "A new AsyncLocal is made and set again and again. The caller's execution context keeps "
               "every one, with its value and its change handler, and so {owner}.",
      .fix = "Keep one AsyncLocal in a static field, in place of one for each object. Setting a value to "
             "null removes its entry only if the AsyncLocal has no change handler." },

    { .id = "change-callback", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.types = PATTERNS(EXTENSIONS "Options.OptionsMonitor+ChangeTrackerDisposable<*>"), MANY)),
      .words = WORDS(OWN("subscriber", "its subscriber")),
      .cause = "Listeners are registered with IOptionsMonitor.OnChange and never unregistered. The monitor "
               "is a singleton, so each keeps {subscriber} alive for as long as the application runs.",
      .fix = "Dispose of what OnChange returns when the subscriber is disposed of, or read CurrentValue "
             "in place of listening." },
    { .id = "event", .side = ON_THE_WAY_UP,
      .shape = WALK(BELOW(.fields = PATTERNS("_invocationList"), .least_references = 16, .depth = 1)),
      .words = WORDS({ "event", WORDING_FIELD, .otherwise = "of their holder" }, OWN("subscriber", "its subscriber")),
      .fallback_holder = "{event}",
      .cause = "Handlers are added to the event {event} and never removed. Each keeps {subscriber} alive "
               "for as long as the event's owner lives.",
      .fix = "Unsubscribe with -= when the subscriber is disposed of, with the same delegate: a lambda "
             "that is written twice is two handlers." },
    { .id = "pending-task", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.fields = PATTERNS("m_continuationObject"), .least_entries = 16)),
      .cause = "The task in {holder} has not completed, and until it does it keeps every continuation "
               "that awaits it, with all that those captured.",
      .fix = "Do not await or continue a long-lived task for each item. Use a task for each, or "
             "Task.WaitAsync with a token that is cancelled when the item is done." },
    { .id = "semaphore-waiters", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.types = PATTERNS("System.Threading.SemaphoreSlim+TaskNode"), MANY)),
      .cause = "A backlog of pending calls waits for the semaphore {holder}. They come faster than it is "
               "released, or a release was missed.",
      .fix = "Release it in a finally block, and give WaitAsync a timeout or a token that is cancelled "
             "when the wait is given up." },
    { .id = "executor-backlog", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.types = PATTERNS("System.Threading.ThreadPoolWorkQueue")), THE_ITEM(VERY_MANY)),
      .fallback_holder = "the thread pool's queue of {items}",
      .cause = "The thread pool has a backlog: work is queued faster than its threads finish it.",
      .fix = "Limit the work in flight, as with a bounded Channel, and do not block pool threads." },
    UNFINISHED_TASKS(TASK_SOURCES, IS_UNFINISHED("_task.m_stateFlags")),
    FINISHED_WAITS_PATTERN("been cancelled", TASK_SOURCES, FLAGS("_task.m_stateFlags", CANCELLED, CANCELLED)),
    FINISHED_WAITS_PATTERN("completed or failed", TASK_SOURCES, NUMBER("_task.m_stateFlags", INT32_MIN, INT32_MAX)),
    UNFINISHED_TASKS(IS(TASK, VERY_MANY), IS_UNFINISHED("m_stateFlags")),
    { .id = "finished-tasks", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(TASK, VERY_MANY), NUMBER("m_stateFlags", INT32_MIN, INT32_MAX)),
      .cause = "These tasks have completed, but were not removed from {holder}. Each keeps its result.",
      .fix = "Remove each task when it completes, or keep only a count of those that still run." },

    { .id = "weak-table", .side = ON_THE_WAY_UP, .is_waste = true,
      .shape = WALK(IS(.links = PATTERNS("dependent"), MANY), SEARCH(WEAK_TABLE, MANY, .depth = 4)),
      .words = WORDS({ "back", WORDING_HOLDER, .walk = WALK(SEARCH(WEAK_TABLE, MANY, .depth = 4)), .otherwise = "a field" },
                     { "key", WORDING_HOLDER, .walk = WALK(ABOVE(.depth = 1)), .otherwise = "its holder" }),
      .holder = "{back}",
      .cause = "Each value in a ConditionalWeakTable refers to its own table, through {back}. So a table "
               "that was dropped lives as long as its key does, which {key} keeps.",
      .fix = "Take the reference to the table out of the value, or call Clear() before dropping the table." },
    CLEARED_REFERENCE_PATTERN(IS(.types = PATTERNS("System.WeakReference", "System.WeakReference<*>"), VERY_MANY,
                                 .outnumbers_weak_roots = true)),

    { .id = "thread-local", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.types = PATTERNS("System.Collections.Concurrent.ConcurrentBag+WorkStealingQueue<*>"), MANY),
                    ABOVE(.fields = PATTERNS("*ts_slotArray"), .depth = 3)),
      .words = WORDS({ "bag", WORDING_HOLDER, .walk = WALK(SEARCH(.types = PATTERNS("System.Collections.Concurrent.ConcurrentBag<*>"))) }),
      .fallback_holder = "{bag}",
      .cause = "A ConcurrentBag keeps its items in thread-local storage. If an item leads back to its bag, "
               "a bag that is dropped lives as long as the thread that added to it.",
      .fix = "Call Clear() on the bag when it is finished with, or use a ConcurrentQueue." },
    { .id = "thread-local", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.types = THREAD_LOCAL_SLOT, MANY), ABOVE(.types = PATTERNS("System.Threading.ThreadLocal<*>"), .depth = 1),
                    NUMBER("_trackAllValues", 1, 1)),
      .cause = "The thread-local {holder} was made with trackAllValues, so it keeps the value of every "
               "thread that used it, even after that thread has ended.",
      .fix = "Make it without trackAllValues, or clear each thread's value when its work is done." },
    { .id = "thread-local", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.types = THREAD_LOCAL_SLOT, MANY)),
      .words = WORDS({ "local", WORDING_HOLDER, .walk = WALK(SEARCH(.types = PATTERNS("System.Threading.ThreadLocal<*>"))) }),
      .fallback_holder = "{local}",
      .cause = "A thread-local keeps its value for as long as the thread lives, unless it is disposed of "
               "or collected. A value that leads back to it prevents the latter.",
      .fix = "Dispose of each ThreadLocal<T> with its owner, and clear a pool thread's value after use." },

    { .id = "gc-handle", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.links = PATTERNS("handle", "pinning"), VERY_MANY,
                       .unless_types = PATTERNS("System.Threading.*", "System.Reflection.*", "System.Runtime*", "System.Object[]"))),
      .words = WORDS({ "target", WORDING_TYPE, .otherwise = "object" }), .fallback_holder = "the GCHandle of each {target}",
      .cause = "A GCHandle was allocated for each {target} and has not been freed. The runtime keeps a "
               "handle's target alive, whatever else refers to it.",
      .fix = "Call Free() on the handle, or dispose of the MemoryHandle, on every path, failure too." },
    { .id = "undisposed", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.types = PATTERNS("System.Diagnostics.ActivitySource", "System.Diagnostics.ActivityListener",
                                         "System.Diagnostics.DiagnosticListener", "System.Diagnostics.Metrics.Meter",
                                         "System.Diagnostics.Metrics.MeterListener", "System.IO.FileSystemWatcher",
                                         "System.Runtime.InteropServices.PosixSignalRegistration*"), VERY_MANY)),
      .words = WORDS({ "listed", WORDING_TYPE, .otherwise = "object" }),
      .cause = "The runtime lists every {listed} until it is disposed of, and these never were.",
      .fix = "Keep one in a static field and share it, or dispose of each with its owner." },
    { .id = "instruments", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.fields = PATTERNS("_instruments"), .least_entries = 100),
                    ABOVE(.types = PATTERNS("System.Diagnostics.Metrics.Meter"), .depth = 1)),
      .cause = "Instruments are created again and again. The meter in {holder} keeps each, with its "
               "callback, until the meter is disposed of.",
      .fix = "Create each instrument once, and tell its measurements apart by tags." },
    { .id = "named-clients", .side = ON_THE_CONTAINER,
      .shape = WALK(IS(.fields = PATTERNS("_activeHandlers")), ABOVE(.types = PATTERNS("*.DefaultHttpClientFactory"), .depth = 1)),
      .cause = "IHttpClientFactory.CreateClient is called with many different names. The factory keeps a "
               "handler for each name until that expires, and its options for ever.",
      .fix = "Use a few fixed names, and set what differs on each request." },
    { .id = "memory-cache", .is_ordinary = true,
      .shape = WALK(IS(.types = PATTERNS(EXTENSIONS "Caching.Memory.CacheEntry"), MANY)),
      .cause = "These are entries of a MemoryCache, in {holder}. It keeps each until it expires, and does "
               "not evict when memory is short.",
      .fix = "Give each entry an expiration. To bound the cache, set its SizeLimit, and each entry's Size." },
    { .id = "tracked-disposables", .side = ON_THE_CONTAINER,
      .shape = WALK(IS(.types = PATTERNS("System.Collections.*<System.I*Disposable>"), .least_entries = 100)),
      .cause = "{holder} tracks each disposable object so as to dispose of it later, and keeps them all "
               "until its own scope ends.",
      .fix = "Make them in a short-lived scope and dispose of that, or remove each when it is disposed of." },
    { .id = "tracked-disposables", .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.fields = PATTERNS("_disposables"), .least_entries = 100), ABOVE(.types = PATTERNS("*.ServiceProviderEngineScope"), .depth = 1)),
      .cause = "The service provider keeps each disposable service that it makes until its scope is "
               "disposed of, and the root scope never is.",
      .fix = "Resolve transient services from a scope made with CreateScope(), and dispose of that." },

    LISTENER_PATTERN(.side = ON_THE_CONTAINER, .shape = WALK(IS(.fields = LISTENER_NAMES), THE_ITEM(VERY_MANY))),
    LOST_KEYS_PATTERN("ConditionalWeakTable"),
    QUEUE_PATTERNS(IS(.types = PATTERNS("System.Collections.*Queue<*>", "System.Collections.Queue", "System.Threading.Channels.*Channel<*>"))),
    BUFFER_PATTERN(IS(.bases = PATTERNS("System.Text.StringBuilder", "System.IO.MemoryStream", "System.Buffers.ArrayBufferWriter<*>"))),
    /* A snapshot has no values, and the general patterns need them to tell a collection's kind. */
    SET_PATTERN(WITHOUT_VALUES("System.Collections.*Set<*>")),
    MAP_PATTERN(WITHOUT_VALUES("System.Collections.*Dictionary<*>", "System.Collections.Hashtable")),
    LIST_PATTERN(WITHOUT_VALUES("System.Collections.Generic.List<*>", "System.Collections.ArrayList")),
    { 0 },
};

const struct runtime_leaks dotnet_leaks = {
    .patterns = patterns,
    .general = general_leak_patterns,
    .outside = OUTSIDE_OWNERS(
        { "handles", PATTERNS("Microsoft.Win32.SafeHandles.Safe*", "System.*.Safe*Handle"), .many = 500,
          .fix = "Dispose of the stream, socket or key that has each handle, with `using`." },
        { "assemblies", PATTERNS("System.Reflection.RuntimeAssembly"), .many = 200, .many_alone = 1000,
          .fix = "Load or generate each assembly once and reuse it, or put it in a collectible "
                 "AssemblyLoadContext and unload that." }),
};
// clang-format on
