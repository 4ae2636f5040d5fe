/* The wording that the doctor takes from a runtime's description: what to change about a finding,
 * and what to record when a rule cannot tell.
 *
 * Any of these texts may name a space by its role, as "{young}" or "{old}"; see runtime_reword. */
#pragma once

/* The facts on which a sentence of advice may depend. */
enum circumstance {
    /* How the program was run. Each is set only if the input shows it. */
    SERVER_GC = 1 << 0,
    BACKGROUND_GC_OFF = 1 << 1,
    ONLY_CONCURRENT_GC = 1 << 2, /* no collection was a blocking one */
    HEAP_LIMIT = 1 << 3,
    /* What the input has, and so which commands work on it. */
    HAS_ALLOCATIONS = 1 << 4,
    HAS_SNAPSHOT = 1 << 5,
    HAS_KERNEL_VIEW = 1 << 6,
    /* What a rule found out about its own finding. */
    DUE_TO_CALLS = 1 << 7, /* the program asked for the collections */
    DUE_TO_LARGE_OBJECTS = 1 << 8,
    DUE_TO_DECLARED_PRESSURE = 1 << 9, /* the program declared memory outside the heap */
    DUE_TO_FULL_HEAP = 1 << 10,
    DUE_TO_PINS = 1 << 11,
    DUE_TO_EQUAL_STRINGS = 1 << 12,
    DUE_TO_EQUAL_ARRAYS = 1 << 13,
    DUE_TO_EMPTY_SLOTS = 1 << 14,
    DUE_TO_FULL_COLLECTION = 1 << 15, /* a blocking one */
    RAN_TO_ITS_END = 1 << 16,         /* it grew until it exited with status 0 */
    DUE_TO_INNER_POINTER = 1 << 29,
    DUE_TO_CYCLE = 1 << 30,
};

/* It is said if all the circumstances of `when` hold, and none of `unless`. */
struct sentence {
    const char *text;
    unsigned when, unless;
};

// clang-format off
#define ALWAYS(text) { text, 0, 0 }
#define WHEN(circumstances, text) { text, circumstances, 0 }
#define UNLESS(circumstances, text) { text, 0, circumstances }
#define SENTENCES(...) ((const struct sentence[]){ __VA_ARGS__, { 0 } })

/* A runtime's own words for what to change, which take the place of the rule's general ones. */
struct remedy {
    const char *rule; /* its id, as "long-pause" */
    const struct sentence *sentences;
};

#define REMEDY(rule, ...) { rule, SENTENCES(__VA_ARGS__) }
// clang-format on

/* What an unknown verdict lacks, or what would name the culprit of a finding that has none. */
enum need {
    NEED_NOTHING,
    NEED_ANOTHER_RUNTIME, /* nothing that can be had of this one would tell */
    NEED_COLLECTIONS,
    NEED_MORE_COLLECTIONS,
    NEED_DETAILS, /* of collections, which this trace does not give */
    NEED_FULL_COLLECTION,
    NEED_COMPACTION,
    NEED_ALLOCATIONS,
    NEED_EXACT_ALLOCATIONS,
    NEED_LIFETIMES,
    NEED_FINALIZERS,
    NEED_SNAPSHOT,
    NEED_GROWTH,
    NEED_HOLDER, /* of what grows */
    NEED_LIVE_RECORDING,
    NEED_COMPLETE_INPUT,
    NEED_TYPE_NAMES,
    NEED_BLAME, /* for a pause: the thread or the field */
    NEED_COUNT
};

/* Wording that several runtimes share. */
#define RECORD_FOR_A_SECOND \
    "Record the running program with `gcscope record`, for a second or more."
#define TAKE_TWO_DUMPS "Take two dumps some time apart, and run `gcscope doctor EARLIER LATER`."
