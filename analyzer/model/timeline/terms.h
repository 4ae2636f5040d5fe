/* What happens in a process over time, in words that fit every runtime.
 *
 * Times are nanoseconds since the process's `start_unix_ns`. Types, stacks and locations are
 * numbered from 1 within a process, and 0 is "none". collection.h and rows.h have the rest. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "libgc/events/schema.h"

/* In any signed figure of a timeline: the source cannot tell. It is stored as null. */
#define UNRECORDED (-1)

/* No figure that is read is larger, whatever the file has, so a few can be added without overflow.
 */
#define GREATEST_FIGURE (INT64_C(1) << 61)

/* A fact: record --max-size has dropped what came before this time. Totals still include it. */
#define FACT_KEPT_FROM "kept_from_ns"

/* What a source can tell, even if nothing of the kind happened. */
#define CAPABILITY_EVENTS "events"
#define CAPABILITY_COLLECTIONS "collections" /* with their pauses */
#define CAPABILITY_SEGMENTS "segments"
#define CAPABILITY_ALLOCATIONS "allocations"
#define CAPABILITY_EXACT_ALLOCATIONS "exact-allocations"     /* as well: every object is there */
#define CAPABILITY_ALLOCATION_TICKS "allocation-ticks"       /* as well: they have tick_bytes */
#define CAPABILITY_UNTYPED_ALLOCATIONS "untyped-allocations" /* as well: they have no types */
#define CAPABILITY_LIFETIMES "lifetimes"
#define CAPABILITY_FINALIZERS "finalizers"
#define CAPABILITY_SUPPRESSIONS "suppressions" /* as well: finalizers that were called off */
#define CAPABILITY_BLAME "blame"
#define CAPABILITY_THREADS "threads"
#define CAPABILITY_MARKERS "markers"
#define CAPABILITY_MEMORY "memory"

/* The name of an enum's value, or NULL: `SCHEMA_NAME(GC_KINDS, kind)`. */
#define SCHEMA_NAME_CASE(constant, value, name) named_ == (value) ? (name):
#define SCHEMA_NAME(list, value)     \
    ({                               \
        uint64_t named_ = (value);   \
        list(SCHEMA_NAME_CASE) NULL; \
    })

/* One object, or a sample that stands for many. */
struct allocation {
    int64_t time_ns, thread;
    uint32_t type, stack;
    enum space_id space;
    int64_t bytes; /* of the object itself */
    /* The source's best estimate of the bytes that it stands for, its own included. */
    int64_t weight_bytes;
    int64_t tick_bytes;     /* what the runtime charged to it, where that is not the best */
    int64_t followed_bytes; /* if its fate will be told, the bytes that this stands for; else 0 */
};

/* A followed object has died, or moved to an older generation. */
struct fate {
    int64_t time_ns, born_ns;
    uint32_t type, stack;
    int64_t followed_bytes;
    bool died;
    unsigned generation;  /* where it died, or where it is now */
    uint64_t collections; /* since it was born, this one included */
};

/* NULL and 0 mean unknown. */
struct frame {
    const char *function, *file, *module;
    int64_t line;
};

/* The most fields that a raw event keeps. */
#define EVENT_FIELDS 10

/* For a source that gives 0 where it does not know. */
static inline int64_t unless_zero(int64_t value)
{
    return value ? value : UNRECORDED;
}

/* Either may be UNRECORDED. */
static inline void add_to_total(int64_t *total, int64_t part)
{
    if (part != UNRECORDED)
        *total = *total == UNRECORDED ? part : (int64_t)((uint64_t)*total + (uint64_t)part);
}
