/* V8, as in Node and Chromium. */
#include "analyzer/runtimes/v8_shapes.h"

// clang-format off
/* Where a table's entries lie depends on its size. So analyzer/import/v8/values/ gives every Map,
 * WeakMap, Set and WeakSet one of these two bases, and arrays of its keys and values. */
static const struct collection_layout collections[] = {
    { PATTERNS("(keyed collection)"), COLLECTION_MAP, .steps = { SLOTS("(values)", .keys = "(keys)") } },
    { PATTERNS("(collection of keys)"), COLLECTION_SET, .steps = { SLOTS("(keys)") } },
    { 0 },
};

#define MORE_OLD "start Node with --max-old-space-size={heap_megabytes}, if there is memory for that."
#define MORE_YOUNG \
    "start Node with --max-semi-space-size={young_megabytes}, which takes up to three times as many MB."

static const struct runtime_description v8 = {
    .id = "v8",
    .title = "V8",
    .spaces = HEAP_SPACES({ "young", "the young generation", SPACE_ROLE_YOUNG },
                          { "old", "the old generation", SPACE_ROLE_OLD },
                          { "large", "the large object space", SPACE_ROLE_LARGE },
                          { "code", "the code space", SPACE_ROLE_OLD },
                          { "external", "external memory", SPACE_ROLE_OUTSIDE }),
    .large_object_bytes = 128 << 10,
    .names = {
        .library = PATTERNS("system / *", "global*", "Window*", "Node / *", "Object", "Array",
                            "Map", "Set", "WeakMap", "WeakSet", "WeakRef", "FinalizationRegistry",
                            "Promise", "Generator", "AsyncGenerator", "Proxy", "ArrayBuffer",
                            "SharedArrayBuffer", "DataView", "Buffer", "Date", "Error", "String",
                            "Number", "Arguments", "Module", "BuiltinModule", "NativeModule",
                            "process", "EventEmitter", "Timeout", "TimersList", "PriorityQueue",
                            "SafeMap", "SafeSet", "SafeWeakMap", "FastBuffer", "Int*Array",
                            "Uint*Array", "Float*Array", "BigInt*Array", "BigUint*Array",
                            "TypeError", "RangeError", "SyntaxError", "ReferenceError", "URIError",
                            "EvalError", "AggregateError"),
        .library_modules = PATTERNS("v8", "node", "node_modules"),
        .framework_scripts = PATTERNS("*/node_modules/*", "*\\node_modules\\*"),
        .scopes = PATTERNS(CONTEXT_TITLES, "system / NativeContext*", "global", "global /*",
                           "global [*", "global (global*", "Window /*", "Window [*"),
        .contexts = PATTERNS(CONTEXT_TITLES),
        .modules = PATTERNS("Module", "(compiled code)"),
        .prototype_fields = PATTERNS("prototype", "__proto__"),
        .backing_stores = PATTERNS("elements", "properties"),
    },
    .plumbing = {
        .rules = PLUMBING_RULES(
            { .types = PATTERNS(CONTEXT_TITLES), .prefix = "captured" },
            { .fields = PATTERNS("table", "elements", "properties"),
              .types = PATTERNS("(array)", "system / Ordered*", "system / EphemeronHashTable") },
            { .owners = PATTERNS("Buffer", "FastBuffer", "*Array"), .fields = PATTERNS("buffer"),
              .types = PATTERNS("ArrayBuffer") },
            { .types = PATTERNS("system / JSArrayBufferData") }),
        .entrances = PATTERNS("global", "global /*", "global [*", "global (global*",
                              "system / NativeContext*", "(* roots)", "(* handles)",
                              "(Handle scope)"),
        .own_scripts = PATTERNS("node:*"),
        .own_objects = PATTERNS("process", "Module", "BuiltinModule", "NativeModule", "Timeout",
                                "TimersList", "Node / *"),
        .passable = PATTERNS("Server", "Socket", "TCP", "Pipe", "HTTPParser", "ConnectionsList",
                             "Immediate", "ImmediateList"),
    },
    .limits = { .last_resorts = PATTERNS("last resort"),
                .forced_reasons = PATTERNS("allocation failure", "last resort") },
    .collections = collections,
    .leaks = &v8_leaks,
    .records = { .library_sites = true },
    /* V8 boxes numbers as it sees fit, so its boxes are no fault of the program's. */
    .dumps = { .contents = true, .omit_unused_types = true },
    .needs = {
        [NEED_COLLECTIONS] = "Record the running program: `gcscope record -p PID`.",
        [NEED_DETAILS] = "A log has only the whole heap's size. `gcscope record -p PID` gets each space's.",
        [NEED_ALLOCATIONS] = "Record the running program: `gcscope record -p PID` samples them.",
        [NEED_LIVE_RECORDING] = RECORD_FOR_A_SECOND,
        [NEED_SNAPSHOT] = "Take a heap snapshot: `gcscope snapshot -p PID`.",
        [NEED_HOLDER] = "Record with `--snapshot every=1m`, or take two snapshots some time apart "
                        "and run `gcscope doctor EARLIER LATER`.",
        [NEED_GROWTH] = TAKE_TWO_DUMPS,
    },
    .remedies = REMEDIES(
        REMEDY("pause-share",
            WHEN(DUE_TO_CALLS, "Remove the gc() calls, which start most of them."),
            WHEN(DUE_TO_FULL_HEAP, "The heap seems nearly full. Keep less alive, or " MORE_OLD),
            UNLESS(DUE_TO_CALLS | DUE_TO_FULL_HEAP,
                   "Update long-lived data in place, allocate less on hot paths, or " MORE_YOUNG)),
        REMEDY("long-pause",
            ALWAYS("Keep bulk data in typed arrays or Buffers, and leave the heap room below "
                   "--max-old-space-size."),
            WHEN(DUE_TO_CALLS, "A gc() call asked for this one.")),
        REMEDY("full-blocking",
            WHEN(DUE_TO_CALLS, "Remove the gc() calls."),
            UNLESS(DUE_TO_CALLS, "Keep less alive or, if the live heap is near its limit, " MORE_OLD)),
        REMEDY("mid-life",
            ALWAYS("What survives two scavenges is promoted. Let go of it sooner, or " MORE_YOUNG)),
        REMEDY("memory-pressure",
            WHEN(HEAP_LIMIT, "Keep less alive, or " MORE_OLD),
            UNLESS(HEAP_LIMIT, "Keep less alive, or give it more memory. If Node said \"JavaScript "
                               "heap out of memory\", " MORE_OLD),
            ALWAYS("If it fills that too, it leaks: run with --heapsnapshot-near-heap-limit=1, and "
                   "`gcscope doctor` on that snapshot shows what fills the heap.")),
        REMEDY("oversized-gen0", ALWAYS("Lower --max-semi-space-size.")),
        REMEDY("native-memory",
            ALWAYS("If the space `external` grows too, Buffers or ArrayBuffers are being kept, and "
                   "a snapshot shows by what. If not, look at the workers and the addons.")),
        REMEDY("induced-gc", ALWAYS("Remove the gc() call, or run without --expose-gc.")),
        REMEDY("connectivity", ALWAYS("Number the objects, and keep the links in an Int32Array.")),
        REMEDY("leak", ALWAYS("Remove listeners, clear timers, and give caches a size limit.")),
        REMEDY("wasted-space",
            WHEN(DUE_TO_EQUAL_STRINGS, "Share equal strings through a Map."),
            WHEN(DUE_TO_EQUAL_ARRAYS, "Let equal arrays share one copy."),
            WHEN(DUE_TO_EMPTY_SLOTS, "Size arrays to what they hold."))),
};
// clang-format on
RUNTIME(v8);
