/* A collection and its parts, in words that fit every collector. Sources write these structs, and
 * analyses read the same ones back.
 *
 * A collection has any number of pauses and phases, and a row of sizes for each space that it tells
 * of. Each of those names its collection by number. Any signed figure may be UNRECORDED. */
#pragma once

#include "analyzer/model/timeline/terms.h"

/* The values of these two enums are stored by name. */
enum __attribute__((packed)) collection_kind {
    COLLECTION_KIND_UNKNOWN,
    COLLECTION_BLOCKING,   /* the program is stopped for all of it */
    COLLECTION_BACKGROUND, /* it runs mostly beside the program */
    COLLECTION_FOREGROUND, /* a blocking one that interrupts a background one */
    COLLECTION_KIND_COUNT
};

/* Why a collection started, whatever the runtime calls that. */
enum __attribute__((packed)) collection_cause {
    CAUSE_UNKNOWN,
    CAUSE_ALLOCATION,        /* a space was full, or its budget was used up */
    CAUSE_LARGE_ALLOCATION,  /* the same, for a large object */
    CAUSE_INDUCED,           /* the program asked for it */
    CAUSE_SNAPSHOT,          /* it was made in order to dump the heap, and is not the program's */
    CAUSE_LOW_MEMORY,        /* of the machine or the container */
    CAUSE_DECLARED_PRESSURE, /* the program told of memory that it holds outside the heap */
    CAUSE_METADATA,          /* the space for classes or code was full */
    CAUSE_OTHER,
    CAUSE_COUNT
};

extern const char *const collection_kind_names[COLLECTION_KIND_COUNT];
extern const char *const collection_cause_names[CAUSE_COUNT];

enum { COMPACTED_GENERATION = 1, COMPACTED_LARGE_OBJECTS = 2 };

/* Start from collection_unrecorded(). A day of a busy service has millions of these in memory, so
 * small figures are narrow, and those that most analyses read stand together at the front. */
struct collection {
    int64_t number;
    /* How deep it went: GEN0 if it took only the youngest objects, GEN2 if it took the whole heap,
     * and GEN1 for anything between. */
    int8_t generation;
    enum collection_kind kind;
    enum collection_cause cause;
    int8_t compacted; /* a sum of COMPACTED_ flags */
    int32_t pinned_objects;
    const char *reason; /* the runtime's own word for the cause, as "Allocation Failure" */
    int64_t start_ns;
    int64_t pause_ns;   /* its part of every pause; the parts of one pause add up to no more */
    int64_t suspend_ns; /* of that, the time spent waiting for threads to stop */
    int64_t before_bytes, after_bytes, promoted_bytes; /* of the whole heap */

    int64_t moved_bytes, card_slots, useful_card_slots, unused_context_bytes;
    int32_t finalizers_queued, finalizers_pending, allocating_threads;
    uint32_t stack; /* who asked for it */
    int64_t end_ns, thread, committed_bytes;
    int64_t allocated_bytes; /* by the process so far */
    const char *collector;   /* the runtime's name for what did the work, as "G1New" */
    const char *failure;     /* what went wrong, as "Evacuation Failure"; NULL if nothing did */
};

/* One space in one collection. Start from space_sizes_unrecorded(). */
struct space_sizes {
    int64_t collection;
    int64_t space; /* its id among the process's spaces */
    int64_t before_bytes, after_bytes;
    int64_t promoted_bytes; /* that survived from this space */
    int64_t free_bytes;     /* between its objects, afterwards */
    int64_t budget_bytes;   /* that it may take before the next collection */
    int64_t committed_bytes;
};

/* A step of a collection. Phases do not nest, so the times of those in pauses add up. */
struct phase {
    int64_t collection;
    const char *name;
    int32_t occurrence; /* counts from 0 among the collection's phases of this name */
    bool concurrent;    /* it ran beside the program */
    int64_t start_ns, duration_ns;
    int64_t bytes; /* that it found alive, or moved */
};

#define PAUSE_FOR_SNAPSHOT "snapshot"

/* One stop of the program, from the request to suspend until it runs again. Totals, percentiles
 * and utilisation come from these, not from collections. Start from pause_unrecorded(). */
struct pause {
    int64_t start_ns, duration_ns, suspend_ns;
    const char *reason; /* "gc", "background-end"..., or PAUSE_FOR_SNAPSHOT, which is kept apart */
    int64_t collection; /* the number of the one that it was chiefly for */
    int64_t thread;     /* that stopped the others */
    int64_t threads, last_thread;
    const char *name;           /* the runtime's own, as "Pause Remark" */
    int64_t user_ns, system_ns; /* the processor time of all threads, as the runtime tells it */
};

struct collection collection_unrecorded(void);
struct space_sizes space_sizes_unrecorded(int64_t space);
struct pause pause_unrecorded(void);

/* The cause behind one of the reasons that libgcscope shares with .NET, which are also those of
 * `record --kernel` and of every recording in format 1. `reason` may be NULL. */
enum collection_cause cause_of_reason(const char *reason);

extern const char collection_snapshot_reason[];

/* The reason to show. A runtime may give a snapshot's collection the reason of an induced one. */
static inline const char *collection_reason_shown(const struct collection *collection)
{
    return collection->cause == CAUSE_SNAPSHOT ? collection_snapshot_reason : collection->reason;
}

/* The kind that libgcscope and .NET give this number. */
enum collection_kind kind_of_number(uint64_t number);

bool pause_is_for_snapshot(const struct pause *pause);

/* For one of the narrow counts of a collection. */
static inline int32_t narrow_count(uint64_t count)
{
    return count < INT32_MAX ? (int32_t)count : INT32_MAX;
}

static inline bool collection_is_young(const struct collection *collection)
{
    return collection->generation == GEN0 || collection->generation == GEN1;
}
