/* The events that the collector emits, defined once for the collector and the tools.
 *
 * As in ETW, an event has an id, a version, a keyword and a level. Every field is a uint64_t, and
 * the ring adds the time and the thread. Ids and enum values are stored in recordings: never reuse
 * one. A new version of an event only appends fields.
 *
 * Fields named `type`, `stack` and `name` hold ids of definitions; 0 is "none". `number` counts
 * collections from 1. Object sizes include the header and padding.
 *
 * A pause is SuspendBegin, SuspendEnd, then collections, then RestartEnd, all from one thread. A
 * background collection has its GCStart in one pause (after a gen1 collection that takes the rest
 * of it) and its GCEnd in a later one, perhaps after further pauses of its own. A collection's
 * other events lie between those two. */
#ifndef LIBGC_EVENTS_SCHEMA_H
#define LIBGC_EVENTS_SCHEMA_H

#include <stdint.h>

enum event_level { LEVEL_INFO = 4, LEVEL_VERBOSE = 5 };

/* X(constant, value, name) */
#define EVENT_KEYWORDS(X)                    \
    X(KEYWORD_GC, 0x1, "gc")                 \
    X(KEYWORD_SEGMENT, 0x2, "segment")       \
    X(KEYWORD_ALLOCATION, 0x4, "allocation") \
    X(KEYWORD_LIFETIME, 0x8, "lifetime")     \
    X(KEYWORD_FINALIZER, 0x10, "finalizer")  \
    X(KEYWORD_BLAME, 0x20, "blame")          \
    X(KEYWORD_THREAD, 0x40, "thread")        \
    X(KEYWORD_MARKER, 0x80, "marker")

/* Values and names under 32 are .NET's. */
#define GC_REASONS(X)                                     \
    X(REASON_ALLOC_SMALL, 0, "AllocSmall")                \
    X(REASON_INDUCED, 1, "Induced")                       \
    X(REASON_LOW_MEMORY, 2, "LowMemory")                  \
    X(REASON_ALLOC_LARGE, 4, "AllocLarge")                \
    X(REASON_OUT_OF_SPACE_SMALL, 5, "OutOfSpaceSOH")      \
    X(REASON_OUT_OF_SPACE_LARGE, 6, "OutOfSpaceLOH")      \
    X(REASON_INDUCED_NOT_FORCED, 7, "InducedNotForced")   \
    X(REASON_INDUCED_COMPACTING, 10, "InducedCompacting") \
    X(REASON_MEMORY_PRESSURE, 32, "MemoryPressure")       \
    X(REASON_NO_GC_REGION, 33, "NoGCRegion")              \
    X(REASON_STRESS, 34, "Stress")                        \
    X(REASON_ALLOCATION, 40, "Allocation")                \
    X(REASON_START_UP, 41, "StartUp")

#define GC_KINDS(X)                     \
    X(KIND_BLOCKING, 0, "blocking")     \
    X(KIND_BACKGROUND, 1, "background") \
    X(KIND_FOREGROUND, 2, "foreground")

/* A snapshot's pause is no part of any collection's. */
#define SUSPEND_REASONS(X)                         \
    X(SUSPEND_GC, 1, "gc")                         \
    X(SUSPEND_BACKGROUND_END, 6, "background-end") \
    X(SUSPEND_SNAPSHOT, 32, "snapshot")

/* A root phase includes tracing from those roots whatever earlier phases had not reached. Only
 * background-mark runs outside a pause. */
#define GC_PHASES(X)                                \
    X(PHASE_STACKS, 0, "stacks")                    \
    X(PHASE_ROOTS, 1, "roots")                      \
    X(PHASE_HANDLES, 2, "handles")                  \
    X(PHASE_CARDS, 3, "cards")                      \
    X(PHASE_FINALIZATION, 4, "finalization")        \
    X(PHASE_WEAK, 5, "weak")                        \
    X(PHASE_SWEEP, 6, "sweep")                      \
    X(PHASE_PLAN, 7, "plan")                        \
    X(PHASE_RELOCATE, 8, "relocate")                \
    X(PHASE_COMPACT, 9, "compact")                  \
    X(PHASE_BACKGROUND_MARK, 10, "background-mark") \
    X(PHASE_REMARK, 11, "remark")                   \
    X(PHASE_PROFILE, 12, "profile")                 \
    X(PHASE_VERIFY, 13, "verify")                   \
    X(PHASE_DECOMMIT, 14, "decommit")               \
    X(PHASE_PREPARE, 15, "prepare")                 \
    X(PHASE_MARK, 16, "mark")

/* As in .NET, the large and the pinned object heaps count as generations 3 and 4. */
#define GENERATIONS(X)     \
    X(GEN0, 0, "gen0")     \
    X(GEN1, 1, "gen1")     \
    X(GEN2, 2, "gen2")     \
    X(GEN_LARGE, 3, "loh") \
    X(GEN_PINNED, 4, "poh")

#define SPACES(X)            \
    X(SPACE_SMALL, 0, "soh") \
    X(SPACE_LARGE, 1, "loh") \
    X(SPACE_PINNED, 2, "poh")

#define SEGMENT_ACTIONS(X)             \
    X(SEGMENT_RESERVE, 0, "reserve")   \
    X(SEGMENT_COMMIT, 1, "commit")     \
    X(SEGMENT_DECOMMIT, 2, "decommit") \
    X(SEGMENT_RELEASE, 3, "release")

#define NO_GC_ACTIONS(X)       \
    X(NO_GC_BEGIN, 0, "begin") \
    X(NO_GC_END, 1, "end")     \
    X(NO_GC_BROKEN, 2, "broken")

#define SCHEMA_ENUMERATOR(constant, value, name) constant = (value),
enum event_keyword { EVENT_KEYWORDS(SCHEMA_ENUMERATOR) };
enum gc_reason { GC_REASONS(SCHEMA_ENUMERATOR) };
enum gc_kind { GC_KINDS(SCHEMA_ENUMERATOR) };
enum suspend_reason { SUSPEND_REASONS(SCHEMA_ENUMERATOR) };
enum gc_phase { GC_PHASES(SCHEMA_ENUMERATOR) PHASE_COUNT };
enum generation { GENERATIONS(SCHEMA_ENUMERATOR) GENERATION_COUNT };
enum space_id { SPACES(SCHEMA_ENUMERATOR) SPACE_COUNT };
enum segment_action { SEGMENT_ACTIONS(SCHEMA_ENUMERATOR) };
enum no_gc_action { NO_GC_ACTIONS(SCHEMA_ENUMERATOR) };

// clang-format off
/* X(Name, id, version, keyword, level, fields...) */
#define EVENTS(X) \
    /* First for each recorder that joins, followed by a Segment for what exists already. */ \
    X(RuntimeInfo, 1, 1, KEYWORD_GC, LEVEL_INFO, \
      server, background, workers, processors, heap_limit, loh_threshold, allocated_bytes) \
    X(SuspendBegin, 2, 1, KEYWORD_GC, LEVEL_INFO, reason) \
    /* last_thread: the tid that stopped last, or 0 if none had to be waited for. */ \
    X(SuspendEnd, 3, 1, KEYWORD_GC, LEVEL_INFO, threads, last_thread) \
    X(RestartEnd, 4, 1, KEYWORD_GC, LEVEL_INFO, reason) \
    /* stack: who asked, for an induced collection. */ \
    X(GCStart, 5, 1, KEYWORD_GC, LEVEL_INFO, number, generation, reason, kind, stack) \
    /* At most one for each phase. bytes: of the objects that it found alive, or moved. */ \
    X(GCPhase, 6, 1, KEYWORD_GC, LEVEL_INFO, number, phase, duration_ns, bytes) \
    /* Sizes are bytes of objects. promoted_bytes survived from this generation. free_bytes lie \
     * between its objects afterwards: for gen2 and older, gaps in the segments that they hold. \
     * A generation that is and was empty is left out. */ \
    X(GenerationStats, 7, 1, KEYWORD_GC, LEVEL_INFO, \
      number, generation, size_before, size_after, promoted_bytes, free_bytes, budget_bytes) \
    /* allocated_bytes is the exact total so far. card_slots were visited for pointing from old \
     * to young objects, and useful_card_slots still did. allocating_threads allocated since \
     * the previous collection, and left unused_context_bytes of what they had claimed. */ \
    X(HeapStats, 8, 1, KEYWORD_GC, LEVEL_INFO, \
      number, committed_bytes, allocated_bytes, pinned_objects, finalizers_pending, card_slots, \
      useful_card_slots, allocating_threads, unused_context_bytes) \
    /* compacted: 1 if gen2 was, plus 2 if the large object heap was. */ \
    X(GCEnd, 9, 1, KEYWORD_GC, LEVEL_INFO, number, generation, compacted, moved_bytes) \
    /* In a collection, if the program has ever made a handle. */ \
    X(HandleStats, 10, 1, KEYWORD_GC, LEVEL_INFO, \
      number, strong, pinned, weak, weak_long, dependent, cleared) \
    /* After a gen2 collection, at most 20 times a second unless it was asked for: the wholly \
     * free stretches between the objects of one space. */ \
    X(FreeGaps, 11, 1, KEYWORD_GC, LEVEL_INFO, \
      number, space, gaps, bytes, median_bytes, largest_bytes) \
    X(Segment, 12, 1, KEYWORD_SEGMENT, LEVEL_INFO, action, space, address, bytes) \
    /* Sample points fall on allocated bytes as a Poisson process with mean `interval`, so this \
     * stands for 1 / (1 - exp(-bytes / interval)) objects. interval 0: every object is reported. \
     * sample: the id that SampleDied will give, or 0 if the object is not followed. When every \
     * object is reported, those followed are still picked at the default interval. */ \
    X(Allocation, 13, 1, KEYWORD_ALLOCATION, LEVEL_INFO, \
      type, bytes, stack, space, interval, sample) \
    /* generation: where it was when found dead. number: by which collection. */ \
    X(SampleDied, 14, 1, KEYWORD_LIFETIME, LEVEL_INFO, sample, generation, number) \
    /* generation: where it is now. */ \
    X(SamplePromoted, 15, 1, KEYWORD_LIFETIME, LEVEL_INFO, sample, generation, number) \
    /* bytes: of the objects themselves. */ \
    X(FinalizerQueued, 16, 1, KEYWORD_FINALIZER, LEVEL_INFO, number, type, count, bytes) \
    X(FinalizerRun, 17, 1, KEYWORD_FINALIZER, LEVEL_INFO, type, duration_ns) \
    X(FinalizerSuppressed, 18, 1, KEYWORD_FINALIZER, LEVEL_INFO, type) \
    X(FinalizerReregistered, 19, 1, KEYWORD_FINALIZER, LEVEL_INFO, type) \
    /* An estimate of the useful card slots in one field. field: its index in the type's \
     * definition (an array's elements have the index after the last field). */ \
    X(CardBlame, 20, 1, KEYWORD_BLAME, LEVEL_INFO, number, type, field, slots) \
    /* Pinned handles made at `stack`. stranded_bytes: their share of the free space that the \
     * segments they hold could otherwise give back. oldest: collections since the first. */ \
    X(PinBlame, 21, 1, KEYWORD_BLAME, LEVEL_INFO, \
      number, type, stack, count, bytes, stranded_bytes, oldest) \
    X(ThreadAttach, 22, 1, KEYWORD_THREAD, LEVEL_INFO, threads) \
    X(ThreadDetach, 23, 1, KEYWORD_THREAD, LEVEL_INFO, threads, allocated_bytes) \
    X(Marker, 24, 1, KEYWORD_MARKER, LEVEL_INFO, name) \
    X(SpanBegin, 25, 1, KEYWORD_MARKER, LEVEL_INFO, name) \
    X(SpanEnd, 26, 1, KEYWORD_MARKER, LEVEL_INFO, name) \
    X(NoGCRegion, 27, 1, KEYWORD_GC, LEVEL_INFO, action, bytes) \
    X(MemoryPressure, 28, 1, KEYWORD_GC, LEVEL_INFO, added_bytes, removed_bytes, total_bytes) \
    /* Whenever the collector reads the cgroup's or the system's memory. */ \
    X(MemoryLoad, 29, 1, KEYWORD_GC, LEVEL_INFO, used_bytes, limit_bytes) \
    X(OutOfMemory, 30, 1, KEYWORD_GC, LEVEL_INFO, type, bytes, committed_bytes, stack) \
    /* When the program calls exit or returns from main. */ \
    X(RuntimeExit, 31, 1, KEYWORD_GC, LEVEL_INFO, allocated_bytes, committed_bytes) \
    /* Boehm only: a large request made the heap grow, while free_bytes lay in free blocks. */ \
    X(HeapGrowth, 40, 1, KEYWORD_GC, LEVEL_INFO, stack, bytes, grown_bytes, free_bytes) \
    /* Boehm only: its library lacks the function `name`, so nothing else is reported. */ \
    X(MissingFunction, 41, 1, KEYWORD_GC, LEVEL_INFO, name) \
    /* Boehm only, in place of SuspendEnd: its pauses begin before it stops the other threads. */ \
    X(WorldStopped, 42, 1, KEYWORD_GC, LEVEL_INFO, duration_ns) \
    /* Boehm only, in place of GenerationStats and HeapStats. scanned_bytes and atomic_bytes are \
     * the parts of size_after, or all ones where that is only the size of the blocks in use. */ \
    X(HeapSizes, 43, 1, KEYWORD_GC, LEVEL_INFO, number, size_before, size_after, scanned_bytes, \
      atomic_bytes, committed_bytes, allocated_bytes)

/* For each event: struct event_Name, EVENT_Name, EVENT_KEYWORD_Name and EVENT_LEVEL_Name. */
#define SCHEMA_DECLARE(name, id, version, keyword, level, ...) \
    struct event_##name { uint64_t __VA_ARGS__; }; \
    enum { EVENT_##name = (id), EVENT_KEYWORD_##name = (keyword), EVENT_LEVEL_##name = (level) };
// clang-format on
EVENTS(SCHEMA_DECLARE)

enum { DEFAULT_SAMPLE_INTERVAL_BYTES = 512 * 1024 };

#endif
