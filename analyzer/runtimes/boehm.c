/* Boehm's collector, as the observer in preload/ reports it. */
#include "analyzer/runtimes/boehm.h"

#include "analyzer/runtimes/runtime.h"
#include "libgc/events/boehm.h"

#define RECORD_IT "Start the program with `gcscope record`, without --kernel."

// clang-format off
static const struct runtime_description boehm = {
    .id = "boehm",
    .title = "Boehm's collector",
    .spaces = HEAP_SPACES({ "scanned", "the heap", SPACE_ROLE_OLD },
                          { "atomic", "the pointer-free objects", SPACE_ROLE_OLD }),
    .names.library_modules = PATTERNS("libgc.so*", "libgcscope-boehm.so"),
    .records = { .details = true, .every_allocation = true },
    .dumps = { .finalizer_queue = true },
    .conservative = { .scanned_in_vain = BOEHM_SCANNED_IN_VAIN,
                      .inner_pointers = PATTERNS("*" BOEHM_INTO_MIDDLE),
                      .stray_words = PATTERNS(BOEHM_STRAY_WORD "*"),
                      .finalizer_cycle = BOEHM_FINALIZER_CYCLE,
                      .own_finalizer = BOEHM_KEPT_BY_OWN_FINALIZER,
                      .batched_type = BOEHM_BATCHED_NAME,
                      .has_only_kinds = true,
                      /* A tenth is Boehm's block headers, and a quarter the observer's sites. */
                      .bookkeeping_share = 0.35 },
    /* It has no generations and never moves an object. Its objects have no kinds, and
     * finalizers are its usual way to release them. */
    .idle_rules = PATTERNS("full-blocking", "mid-life", "held-too-long", "loh-*", "gen2-*",
                           "mixed-sizes", "pinning", "old-to-young", "oversized-gen0", "boxing",
                           "closures", "wasted-space", "commit-churn", "stalled-pause",
                           "missed-dispose"),
    .needs = {
        [NEED_COLLECTIONS] = RECORD_IT,
        [NEED_DETAILS] = RECORD_IT,
        [NEED_ALLOCATIONS] = "Record with `gcscope record`, and leave --allocations on.",
        [NEED_EXACT_ALLOCATIONS] = "Record with --allocations all.",
        [NEED_LIFETIMES] = RECORD_IT,
        [NEED_FINALIZERS] = "Record with --snapshot exit.",
        [NEED_SNAPSHOT] = "Record with `gcscope record --snapshot exit`.",
        [NEED_GROWTH] = "Record for longer, or with --snapshot every=10s.",
        [NEED_HOLDER] = "Record with `gcscope record --snapshot every=10s`.",
        [NEED_LIVE_RECORDING] = RECORD_FOR_A_SECOND,
    },
    .remedies = REMEDIES(
        REMEDY("pause-share",
            WHEN(DUE_TO_CALLS, "Remove the GC_gcollect calls, which start most of them."),
            UNLESS(DUE_TO_CALLS,
                   "Allocate less, or give the heap more room: set GC_INITIAL_HEAP_SIZE to a few "
                   "times what is alive, or GC_FREE_SPACE_DIVISOR to 1 in place of 3.")),
        REMEDY("long-pause",
            ALWAYS("Keep less alive, or take bulk data from GC_MALLOC_ATOMIC, so that it is not "
                   "scanned."),
            UNLESS(DUE_TO_CALLS,
                   "GC_FREE_SPACE_DIVISOR=1 makes such pauses rarer, and takes more memory. "
                   "GC_ENABLE_INCREMENTAL=1 with GC_PAUSE_TIME_TARGET may shorten them, but "
                   "measure it: pauses can exceed the target, and their total can grow."),
            WHEN(DUE_TO_CALLS, "A GC_gcollect call asked for this one.")),
        REMEDY("slow-suspension",
            ALWAYS("Do not block Boehm's suspend signal, or wrap such code in GC_do_blocking; and "
                   "run no more busy threads than there are processors.")),
        REMEDY("induced-gc", ALWAYS("Remove the GC_gcollect call.")),
        REMEDY("blocked-finalizer",
            ALWAYS("With GC_set_finalize_on_demand, call GC_invoke_finalizers regularly. Take "
                   "locks, sleeps and I/O out of finalizers.")),
        REMEDY("temporaries",
            ALWAYS("Put these objects on the stack, or keep one and reuse it.")),
        REMEDY("scanned-data",
            ALWAYS("Take it from GC_MALLOC_ATOMIC, or in C++ from new (PointerFreeGC). Such memory "
                   "is not cleared for you.")),
        REMEDY("stuck-finalizer",
            WHEN(DUE_TO_CYCLE, "Break the cycle, or use GC_REGISTER_FINALIZER_NO_ORDER. If the "
                               "object only points to itself, use "
                               "GC_REGISTER_FINALIZER_IGNORE_SELF."),
            UNLESS(DUE_TO_CYCLE, "Keep the object out of the data given to GC_REGISTER_FINALIZER. "
                                 "The finalizer gets the object as its first argument.")),
        REMEDY("native-memory",
            ALWAYS("Free what is taken with malloc or mmap. A malloc profiler such as heaptrack "
                   "finds the site.")),
        REMEDY("memory-pressure",
            ALWAYS("Keep less alive, or raise GC_MAXIMUM_HEAP_SIZE if it is set."),
            UNLESS(HAS_SNAPSHOT, "`gcscope record --snapshot oom` shows what fills the heap."))),
};
// clang-format on
RUNTIME(boehm);
