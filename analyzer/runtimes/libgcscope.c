/* libgcscope, the collector in libgc/. A program declares the kind of each of its types, and the
 * library has none of its own, so nothing has to be told by name. */
#include "analyzer/runtimes/runtime.h"

#define ALL_EVENTS \
    "Record with `gcscope record` and all its --events, until there have been collections."

// clang-format off
static const struct runtime_description libgcscope = {
    .id = "libgc",
    .title = "libgcscope",
    .spaces = HEAP_SPACES({ "gen0", "gen0", SPACE_ROLE_YOUNG },
                          { "gen1", "gen1", SPACE_ROLE_AGING },
                          { "gen2", "gen2", SPACE_ROLE_OLD },
                          { "loh", "the large object heap", SPACE_ROLE_LARGE },
                          { "poh", "the pinned object heap", SPACE_ROLE_PINNED }),
    .large_object_bytes = 85000,
    .young_fills_old_gaps = true,
    .records = { .details = true, .every_allocation = true, .free_gaps = true, .relocation = true,
                 .stranding = true },
    .dumps = { .boxes = true, .contents = true, .finalizer_queue = true, .layout = true },
    .needs = {
        [NEED_COLLECTIONS] = "Record the running program with `gcscope record`.",
        [NEED_DETAILS] = ALL_EVENTS,
        [NEED_FULL_COLLECTION] =
            "Record until there has been a full collection, or add --snapshot exit.",
        [NEED_ALLOCATIONS] = "Record with `gcscope record`, and leave --allocations on.",
        [NEED_EXACT_ALLOCATIONS] = "Record with --allocations all.",
        [NEED_LIFETIMES] = ALL_EVENTS,
        [NEED_FINALIZERS] = "Record for longer, with all --events, or add --snapshot exit.",
        [NEED_SNAPSHOT] =
            "Take a snapshot: `gcscope record --snapshot exit`, or `gcscope snapshot -p PID`.",
        [NEED_GROWTH] = "Record for longer, or with --snapshot every=10s, or run "
                        "`gcscope doctor EARLIER LATER` on two snapshots.",
        [NEED_HOLDER] = "Record with `gcscope record --snapshot every=10s`.",
        [NEED_LIVE_RECORDING] = RECORD_FOR_A_SECOND,
        [NEED_BLAME] = "Record with `gcscope record` and all its --events.",
    },
    .remedies = REMEDIES(
        REMEDY("pause-share",
            WHEN(DUE_TO_CALLS, "Remove the gcs_collect calls, which start most of them."),
            WHEN(DUE_TO_FULL_HEAP, "The heap seems nearly full, so keep less alive or raise "
                                   "GCS_HEAP_LIMIT."),
            UNLESS(DUE_TO_CALLS | DUE_TO_FULL_HEAP,
                   "Update long-lived data in place, or raise GCS_GEN0_SIZE.")),
        REMEDY("long-pause",
            ALWAYS("Keep bulk data in arrays without references."),
            { "Turn GCS_BACKGROUND on, so that full collections mark while the program runs.",
              BACKGROUND_GC_OFF | DUE_TO_FULL_COLLECTION, DUE_TO_CALLS },
            WHEN(DUE_TO_CALLS, "A gcs_collect call asked for this one.")),
        REMEDY("slow-suspension",
            ALWAYS("Do not block the suspend signal (SIGPWR), or wrap such code in gcs_blocking; "
                   "and run no more busy threads than there are processors.")),
        REMEDY("full-blocking",
            WHEN(DUE_TO_CALLS, "Remove the gcs_collect calls."),
            WHEN(DUE_TO_LARGE_OBJECTS, "Reuse large buffers in place of making new ones."),
            WHEN(DUE_TO_DECLARED_PRESSURE,
                 "Pair each gcs_add_memory_pressure with gcs_remove_memory_pressure."),
            WHEN(DUE_TO_FULL_HEAP, "Keep less alive."),
            WHEN(DUE_TO_FULL_HEAP | HEAP_LIMIT, "Or raise GCS_HEAP_LIMIT."),
            { "Turn GCS_BACKGROUND on.", BACKGROUND_GC_OFF, DUE_TO_CALLS }),
        REMEDY("induced-gc",
            ALWAYS("Remove the gcs_collect call. To release a resource on time, dispose of it.")),
        REMEDY("loh-churn",
            ALWAYS("Keep one buffer and reuse it, pool them, or split the array into pieces under "
                   "85,000 bytes.")),
        REMEDY("loh-fragmentation",
            ALWAYS("Make the long-lived ones together, pool buffers in a few sizes, or call "
                   "gcs_collect_full(GCS_COLLECT_COMPACT_LARGE) at a quiet moment.")),
        REMEDY("gen2-fragmentation",
            WHEN(DUE_TO_PINS, "Let them move: hold them from the heap, not from an array on the "
                              "stack or a pinned handle."),
            ALWAYS("After dropping much, call gcs_collect_full(GCS_COLLECT_COMPACT) once.")),
        REMEDY("pinning",
            ALWAYS("Take long-lived buffers from gcs_new_pinned, which packs them together, and "
                   "free a pinned handle as soon as the call that needs it returns.")),
        REMEDY("commit-churn",
            ALWAYS("Keep buffers between bursts of work."),
            WHEN(DUE_TO_CALLS, "Do not shrink the heap with gcs_collect_full.")),
        REMEDY("missed-dispose",
            ALWAYS("Dispose of it on every path, and call gcs_suppress_finalizer when you do.")),
        REMEDY("native-memory",
            ALWAYS("Free what is taken with malloc or mmap; if objects own it, dispose of them, "
                   "and declare it with gcs_add_memory_pressure. A malloc profiler such as "
                   "heaptrack finds the site.")),
        REMEDY("memory-pressure",
            WHEN(HEAP_LIMIT, "Keep less alive, or raise GCS_HEAP_LIMIT."),
            UNLESS(HEAP_LIMIT, "Keep less alive, or give the process more memory."),
            UNLESS(HAS_SNAPSHOT, "`gcscope record --snapshot oom` shows what fills the heap.")),
        REMEDY("oversized-gen0",
            ALWAYS("Lower GCS_GEN0_SIZE, or leave it unset so that it adapts."))),
};
// clang-format on
RUNTIME(libgcscope);
