/* .NET, from Core 3.0 on. */
#include "analyzer/runtimes/dotnet_collections.h"
#include "analyzer/runtimes/dotnet_names.h"
#include "analyzer/runtimes/dotnet_tasks.h"
#include "analyzer/runtimes/patterns.h"

#define LEVEL_5 "Record with `gcscope record`, or trace the GC keyword at level 5."

// clang-format off
static const struct runtime_description dotnet = {
    .id = "dotnet",
    .title = ".NET",
    .spaces = HEAP_SPACES({ "gen0", "gen0", SPACE_ROLE_YOUNG },
                          { "gen1", "gen1", SPACE_ROLE_AGING },
                          { "gen2", "gen2", SPACE_ROLE_OLD },
                          { "loh", "the large object heap", SPACE_ROLE_LARGE },
                          { "poh", "the pinned object heap", SPACE_ROLE_PINNED }),
    .large_object_bytes = 85000,
    .first_loader = "(default load context)",
    .names = {
        .library = PATTERNS("System.*", "Microsoft.*", "MS.*", "Internal.*", "mscorlib*",
                            "WindowsBase*", "Presentation*"),
        .frameworks = PATTERNS("Microsoft.AspNetCore.*", "Microsoft.Extensions.*", "Microsoft.Data.*",
                               "Microsoft.EntityFrameworkCore.*", "Microsoft.IdentityModel.*",
                               "System.ComponentModel.*", "System.Data.*", "System.Diagnostics.*",
                               "System.Net.Http.*", "System.Reactive.*", "System.Runtime.Caching.*",
                               "System.Text.Json.*", "System.Threading.RateLimiting.*", "System.Xml.*",
                               "Autofac.*", "Azure.*", "Castle.*",
                               "Grpc.*", "Newtonsoft.*", "NLog.*", "Npgsql.*", "OpenTelemetry.*",
                               "Prometheus.*", "Serilog.*", "StackExchange.*"),
        .strings = PATTERNS("System.String"),
        /* An allocation comes with nothing but its type's name, so these are the commonest. */
        .boxes = PATTERNS("System.Boolean", "System.Byte", "System.SByte", "System.Char",
                          "System.Int16", "System.UInt16", "System.Int32", "System.UInt32",
                          "System.Int64", "System.UInt64", "System.IntPtr", "System.UIntPtr",
                          "System.Single", "System.Double", "System.Decimal", "System.Guid",
                          "System.DateTime", "System.TimeSpan", "System.DateTimeOffset",
                          "System.ValueTuple<*", "Enumerator<*",
                          "System.Collections.Generic.KeyValuePair<*"),
        .closures = PATTERNS("*c__DisplayClass*"),
        .delegates = PATTERNS("System.Action*", "System.Func<*", "System.Predicate<*",
                              "System.Comparison<*", "System.EventHandler*"),
        .scopes = PATTERNS("System.Threading.Thread"),
        /* The first two come back after every collection. */
        .own_finalizable = PATTERNS("Container<*,*>", "*Gen2GcCallback", "*DynamicResolver",
                                    "*.ConditionalWeakTable+Container<*,*>",
                                    "*DestroyScout", "*LoaderAllocatorScout", "*.TimerHolder",
                                    "System.WeakReference*", "System.Threading.Thread",
                                    "*FinalizationHelper*"),
        .finalizers = PATTERNS("*.Finalize"),
        .unnamed = PATTERNS("*(type 0x*"),
    },
    /* Only a core has the names of fields, and spells a nested type with the one around it. */
    .plumbing.rules = PLUMBING_RULES(
        { .within = PATTERNS("System.Collections.Concurrent.*"),
          .types = PATTERNS("Tables<*>", "VolatileNode<*>[]", "Node<*,*>", "Slot<*>[]",
                            "*+Tables<*>", "*+VolatileNode<*>[]", "*+Node<*,*>", "*+Slot<*>[]",
                            "System.Collections.Concurrent.ConcurrentQueueSegment<*>"),
          .via = "[]" },
        { .within = PATTERNS("System.Collections.Generic.LinkedList<*>",
                             "System.Collections.Generic.Sorted*"),
          .types = PATTERNS("System.Collections.Generic.LinkedListNode<*>",
                            "System.Collections.Generic.TreeSet<*>", "Node<*>", "*+Node<*>"),
          .via = "[]" },
        { .within = PATTERNS("System.Collections.Immutable.*"),
          .types = PATTERNS("System.Collections.Immutable.SortedInt32KeyNode<*>", "Node<*>",
                            "*+Node<*>"),
          .via = "[]" },
        { .within = PATTERNS("System.Threading.Timer"),
          .types = PATTERNS("System.Threading.TimerHolder", "System.Threading.TimerQueueTimer") },
        { .within = PATTERNS("System.Threading.ExecutionContext"),
          .types = PATTERNS("*AsyncLocalValueMap", "*<System.Threading.IAsyncLocal,*>[]"),
          .via = "AsyncLocal value" },
        /* The handlers of an event. */
        { .owners = PATTERNS("System.EventHandler*", "System.Action*"),
          .types = PATTERNS("System.Object[]") },
        /* The one array in which each of these keeps its items. */
        { .owners = PATTERNS("System.Collections.Generic.List<*>",
                             "System.Collections.Generic.Dictionary<*>",
                             "System.Collections.Generic.HashSet<*>",
                             "System.Collections.Generic.Queue<*>",
                             "System.Collections.Generic.PriorityQueue<*>",
                             "System.Collections.Generic.Stack<*>",
                             "System.Collections.Generic.SortedList<*>",
                             "System.Collections.ArrayList", "System.Collections.Hashtable",
                             "System.Collections.Queue", "System.Collections.Stack"),
          .types = PATTERNS("*[]"), .via = "[]" }),
    /* Its phase "relocate" also visits the cards, and so says little about the objects. */
    .records = { .details = true, .stub_frames = true },
    .dumps = { .finalizer_queue = true, .layout = true, .omit_unused_types = true,
               .are_traces = true },
    /* A task that finishes puts a plain object in place of its continuation. */
    .tasks = { dotnet_async_method_of, "m_continuationObject", "System.Object" },
    .limits.last_resorts = PATTERNS("OutOfSpaceSOH", "OutOfSpaceLOH"),
    .common_name = dotnet_common_name,
    .collections = dotnet_collections,
    .leaks = &dotnet_leaks,
    .needs = {
        [NEED_COLLECTIONS] =
            "Record the running program with `gcscope record`, or give a .nettrace.",
        [NEED_DETAILS] = LEVEL_5,
        [NEED_FULL_COLLECTION] = "Record until there has been a full collection.",
        [NEED_COMPACTION] = "Record until a collection has compacted the heap.",
        [NEED_ALLOCATIONS] = LEVEL_5,
        [NEED_LIFETIMES] = "Record with `gcscope record --events all:verbose`.",
        [NEED_FINALIZERS] = "Record with `gcscope record --snapshot every=10s`.",
        [NEED_SNAPSHOT] = "Take a snapshot with `gcscope snapshot -p PID`, or give a .gcdump or a core.",
        [NEED_GROWTH] = "Record for longer, or run `gcscope doctor EARLIER LATER` on two dumps.",
        [NEED_HOLDER] = "Record with `gcscope record --snapshot every=10s`.",
        [NEED_LIVE_RECORDING] = RECORD_FOR_A_SECOND,
        [NEED_TYPE_NAMES] =
            "Record with `gcscope record`, or add the keywords 0x1080000 to the trace.",
    },
    .remedies = REMEDIES(
        REMEDY("pause-share",
            WHEN(DUE_TO_CALLS, "Remove the GC.Collect calls, which start most of them."),
            WHEN(DUE_TO_FULL_HEAP, "The heap seems nearly full, so keep less alive, or raise "
                                   "DOTNET_GCHeapHardLimit or the container's limit."),
            UNLESS(DUE_TO_CALLS | DUE_TO_FULL_HEAP,
                   "Update long-lived data in place, or raise DOTNET_GCgen0size."),
            UNLESS(DUE_TO_CALLS | DUE_TO_FULL_HEAP | SERVER_GC,
                   "With processors to spare, try server GC (DOTNET_gcServer=1).")),
        REMEDY("long-pause",
            ALWAYS("Keep bulk data in arrays of structs."),
            { "Turn concurrent GC on, so that full collections mark while the program runs.",
              BACKGROUND_GC_OFF | DUE_TO_FULL_COLLECTION, DUE_TO_CALLS },
            WHEN(DUE_TO_CALLS, "A GC.Collect call asked for this one.")),
        REMEDY("slow-suspension",
            ALWAYS("Take [SuppressGCTransition] off slow native calls, copy huge arrays in "
                   "pieces, and run no more busy threads than there are processors.")),
        REMEDY("full-blocking",
            WHEN(DUE_TO_CALLS, "Remove the calls of GC.Collect or GC.AddMemoryPressure."),
            WHEN(DUE_TO_LARGE_OBJECTS, "Rent large buffers from ArrayPool<T>.Shared."),
            WHEN(DUE_TO_FULL_HEAP, "Keep less alive."),
            WHEN(DUE_TO_FULL_HEAP | HEAP_LIMIT,
                 "Or raise DOTNET_GCHeapHardLimit or the container's limit."),
            { "Turn concurrent GC on.", BACKGROUND_GC_OFF, DUE_TO_CALLS }),
        REMEDY("induced-gc",
            ALWAYS("Remove the GC.Collect call. To release a resource on time, Dispose of it.")),
        REMEDY("mid-life",
            ALWAYS("Pool them (ObjectPool, ArrayPool), or keep such entries as structs in an "
                   "array; or let go of them sooner.")),
        REMEDY("held-too-long",
            ALWAYS("Stream items (IEnumerable, Channel) in place of gathering a List, and clear a "
                   "field once its object is finished with, above all before an await.")),
        REMEDY("hot-allocation",
            ALWAYS("Take the allocation out of the loop: reuse or pool the object, make it a "
                   "struct, or work on a Span<T>.")),
        REMEDY("loh-churn",
            ALWAYS("Rent buffers from ArrayPool<T>.Shared, stream the data, or split the array "
                   "into pieces under 85,000 bytes.")),
        REMEDY("loh-fragmentation",
            ALWAYS("Rent buffers from ArrayPool<T>, or set DOTNET_GCConserveMemory or "
                   "GCSettings.LargeObjectHeapCompactionMode.")),
        REMEDY("gen2-fragmentation",
            WHEN(DUE_TO_PINS, "Unpin them, so that they can be moved together."),
            UNLESS(DUE_TO_PINS,
                   "Set DOTNET_GCConserveMemory, which makes full collections compact sooner.")),
        REMEDY("pinning",
            ALWAYS("Take long-lived buffers from GC.AllocateArray<T>(length, pinned: true) and "
                   "pool them, and free a GCHandle as soon as the call that needs it returns.")),
        REMEDY("old-to-young",
            ALWAYS("Mutate the old object, or hold the value as a struct, in place of pointing it "
                   "to a new one.")),
        REMEDY("commit-churn",
            ALWAYS("Pool large buffers, or set DOTNET_GCRetainVM=1."),
            WHEN(DUE_TO_CALLS, "Do not collect with GCCollectionMode.Aggressive.")),
        REMEDY("missed-dispose",
            ALWAYS("Dispose of it with `using`, and call GC.SuppressFinalize in Dispose.")),
        REMEDY("blocked-finalizer",
            ALWAYS("Take locks, sleeps and I/O out of finalizers, and dispose of objects so that "
                   "fewer need one. `dotnet-stack report -p PID`, or the `threads` command on a "
                   "core dump, shows where that thread waits.")),
        REMEDY("too-many-threads",
            ALWAYS("Use tasks and await in place of a thread for each job, and do not block pool "
                   "threads.")),
        REMEDY("boxing",
            ALWAYS("Use generic collections and methods, so that structs are not passed as object "
                   "or as an interface; give struct keys IEquatable<T>.")),
        REMEDY("closures",
            ALWAYS("Make the lambda static and pass what it captures as an argument, cache the "
                   "delegate, or replace LINQ with a loop here.")),
        REMEDY("string-concatenation", ALWAYS("Use a StringBuilder, or string.Join.")),
        REMEDY("growth-by-doubling",
            ALWAYS("Presize the collection (a capacity argument, or EnsureCapacity), or keep it "
                   "and Clear it for the next use.")),
        REMEDY("leak",
            ALWAYS("Unsubscribe event handlers, dispose of timers, and give static caches a size "
                   "limit.")),
        REMEDY("native-memory",
            ALWAYS("Dispose of what owns native memory (streams, images, SafeHandles), pair each "
                   "NativeMemory.Alloc with Free, and look for threads or assemblies that pile "
                   "up.")),
        REMEDY("memory-pressure",
            WHEN(HEAP_LIMIT,
                 "Keep less alive, or raise DOTNET_GCHeapHardLimit or the container's limit."),
            UNLESS(HEAP_LIMIT, "Keep less alive, or give the process more memory, and raise "
                               "DOTNET_GCHeapHardLimit if it is set."),
            UNLESS(HAS_SNAPSHOT,
                   "`gcscope record --snapshot every=10s` shows what fills the heap.")),
        REMEDY("oversized-gen0",
            ALWAYS("Lower or unset DOTNET_GCgen0size."),
            WHEN(SERVER_GC, "Or use workstation GC, or DOTNET_GCDynamicAdaptationMode=1."))),
};
// clang-format on
RUNTIME(dotnet);
