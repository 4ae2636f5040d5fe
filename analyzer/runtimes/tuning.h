/* What the doctor needs to know of a runtime whose collector is chosen and tuned by flags.
 *
 * The rules of analyzer/rules/tuning/ work out the values, and a tip puts them into the runtime's
 * own flags, under the names in braces that analyzer/rules/sizing.h lists. The flags to try stand
 * after "Run with". */
#pragma once

#include <stdbool.h>

enum tip {
    TIP_HEAP_FOR_LIVE_DATA,    /* {heap_size} */
    TIP_HEAP_FOR_SURVIVORS,    /* {heap_size}; {number} is the percentage to keep in reserve */
    TIP_HEAP_FOR_CYCLES,       /* {heap_size}; {number} is the percentage at which to start one */
    TIP_HEAP_FOR_FEWER_PAUSES, /* {heap_size} */
    TIP_HEAP_FOR_LARGE,  /* {heap_size}; {size} is the largest object that a region can help */
    TIP_INITIAL_HEAP,    /* {heap_size} */
    TIP_REGION,          /* {size} */
    TIP_REGION_AND_HEAP, /* {size}, and a {heap_size} that has enough such regions */
    TIP_REGION_FOR_SOME, /* {size}, which helps objects below {number} megabytes */
    TIP_YOUNG_SIZE,      /* {young_size} and {heap_size} */
    TIP_YOUNG_FOR_FEWER_PAUSES, /* the same */
    TIP_METADATA_THRESHOLD,     /* {size} */
    TIP_METADATA_LIMIT,         /* {size} */
    TIP_METADATA_LEAK,          /* {size} */
    TIP_FORCED,
    TIP_FORCED_BY_TIMER, /* the runtime's own library asks, every `timer_seconds` */
    TIP_SAFEPOINT,       /* {number} is a wait in milliseconds that is too long */
    TIP_STARVED,         /* {number} is the processors that the pauses did get */
    TIP_STARVED_ALONE,   /* the same, where fewer threads would not help */
    TIP_PAGING,          /* {heap_size} */
    TIP_SHORTER_PAUSES,  /* {number} is a goal in milliseconds; {heap_size} */
    TIP_LEAK,            /* {heap_size} */
    TIP_BUFFERS,         /* {size} */
    TIP_NATIVE,
    TIP_COUNT
};

enum collector_style {
    COLLECTOR_BLOCKING,   /* full collections are how it frees the old generation */
    COLLECTOR_MIXED,      /* young pauses, and concurrent cycles; a full collection is a failure */
    COLLECTOR_CONCURRENT, /* it does everything in cycles, while the program goes on allocating */
};

struct collector_description {
    const char *name; /* as in the setting "collector"; NULL stands for any other */
    enum collector_style style;
    /* Live data crowds it from `crowded_share` of the heap on, and it works well with a heap that
     * is `room_factor` times as large as that data. */
    double crowded_share, room_factor;
    double cycle_threshold; /* the share of the heap at which a cycle starts, by default */
    double pause_goal_ms;   /* longer pauses are worth a finding, unless a setting allows them */
    double greatest_region_bytes; /* 0 unless the size of regions decides what is a large object */
    double least_young_share; /* of the heap, if it sizes the young generation by itself; else 0 */
    const char *tips[TIP_COUNT]; /* in place of the runtime's */
};

struct runtime_tuning {
    const char *runtime;                            /* its description's id */
    const struct collector_description *collectors; /* ends with the one that has no name */
    const char *tips[TIP_COUNT];
    /* As the tips have them, with the space before each. */
    const char *initial_heap_flag, *heap_limit_flag;
    const char *forcing_call;                  /* by which a program asks for a collection */
    double timer_seconds;                      /* see TIP_FORCED_BY_TIMER */
    const char *pause_goal_setting;            /* in milliseconds */
    const char *const *metadata_limit_reasons; /* of collections when class metadata cannot grow */
    const char *const *lone_native_categories; /* native memory that other rules judge */
    double first_metadata_threshold_bytes;
};

struct runtime_description;

/* NULL if the runtime has none. */
const struct runtime_tuning *runtime_tuning(const struct runtime_description *runtime);

const struct collector_description *tuning_collector(const struct runtime_tuning *tuning,
                                                     const char *name);

extern const struct runtime_tuning java_tuning;
