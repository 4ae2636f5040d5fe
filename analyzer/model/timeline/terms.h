/* What happens in a process over time, in words that fit every runtime.
 *
 * Times are nanoseconds since the process's `start_unix_ns`. Generations are numbered as in
 * libgc/events/schema.h: 0 to 2, then the large and the pinned object heaps. Types, stacks and
 * locations are numbered from 1 within a process, and 0 is "none". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "libgc/events/schema.h"

/* In any int64_t field below: the source cannot tell. It is stored as null. */
#define UNRECORDED (-1)

/* A condition on a row of `collections`. .NET's aggressive induced collection may have no
 * name, and InducedLowMemory is the runtime's own doing. */
#define SQL_IS_INDUCED "(reason LIKE 'Induced%' AND reason != 'InducedLowMemory' OR reason = '17')"

/* A fact: record --max-size has dropped what came before this time. Totals still include it. */
#define FACT_KEPT_FROM "kept_from_ns"

/* What a source can tell, even if nothing of the kind happened. */
#define CAPABILITY_EVENTS "events"
#define CAPABILITY_COLLECTIONS "collections" /* with their pauses */
#define CAPABILITY_SEGMENTS "segments"
#define CAPABILITY_ALLOCATIONS "allocations"
#define CAPABILITY_EXACT_ALLOCATIONS "exact-allocations" /* as well: every object is there */
#define CAPABILITY_ALLOCATION_TICKS "allocation-ticks"   /* as well: they have tick_bytes */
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

struct generation_sizes {
    int64_t before_bytes, after_bytes;
    int64_t promoted_bytes; /* that survived from this generation */
    int64_t free_bytes;     /* between its objects, afterwards */
    int64_t budget_bytes;
};

/* Start from collection_unrecorded(). The heap's totals are worked out from `generations`. */
struct collection {
    int64_t number, generation;
    const char *reason; /* "AllocSmall"... */
    const char *kind;   /* "blocking", "background" or "foreground" */
    int64_t start_ns, end_ns;
    int64_t pause_ns;   /* its part of every pause; the parts of one pause add up to no more */
    int64_t suspend_ns; /* of that, spent waiting for threads to stop */
    int64_t thread;
    uint32_t stack; /* who asked for it */
    struct generation_sizes generations[GENERATION_COUNT];
    int64_t committed_bytes;
    int64_t allocated_bytes; /* by the process so far */
    int64_t compacted;       /* 1 for the condemned generation, plus 2 for large objects */
    int64_t moved_bytes, pinned_objects;
    int64_t finalizers_queued, finalizers_pending;
    int64_t card_slots, useful_card_slots;
    int64_t allocating_threads, unused_context_bytes;
};

#define PAUSE_FOR_SNAPSHOT "snapshot"

/* One stop of the program, from the request to suspend until it runs again. Totals, percentiles
 * and utilisation come from these, not from collections. */
struct pause {
    int64_t start_ns, duration_ns, suspend_ns;
    const char *reason; /* "gc", "background-end"..., or PAUSE_FOR_SNAPSHOT, which is kept apart */
    int64_t collection; /* the number of the one that it was chiefly for */
    int64_t thread;     /* that stopped the others */
    int64_t threads, last_thread;
};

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

/* Either may be UNRECORDED. */
static inline void add_to_total(int64_t *total, int64_t part)
{
    if (part != UNRECORDED)
        *total = *total == UNRECORDED ? part : (int64_t)((uint64_t)*total + (uint64_t)part);
}

static inline struct collection collection_unrecorded(void)
{
    struct collection collection;
    __builtin_memset(&collection, 0xff, sizeof collection);
    collection.reason = collection.kind = 0;
    collection.stack = 0;
    return collection;
}
