/* One collection: what was asked for, what happened, and the events that say so. */
#pragma once

#include "libgc/collect/traversal.h"
#include "libgc/roots/handles.h"

struct request {
    enum generation generation;
    enum gc_reason reason;
    unsigned flags; /* GCS_COLLECT_... */
    bool tenure;    /* all survivors go straight to gen2 */
    uint32_t stack;
    bool untraced;         /* a tenuring gen1 collection may take every object for alive */
    bool precedes_marking; /* a background collection begins in the same pause */

    /* If not 0, the longest that tracing may take. A tenuring gen1 collection then takes every
     * object for alive, and background_finish hands the rest back to the marker. */
    uint64_t most_ns;
};

struct running_collection {
    struct request request;
    enum gc_kind kind;
    uint64_t number;
    struct traversal traversal;
    const struct handle_selection *handles;
    struct words pins; /* objects that stacks and pinned handles point to, perhaps repeated */
    struct words store_targets; /* see stacks_visit */

    size_t size_before[GENERATION_COUNT];
    size_t gen0_line_bytes;     /* before */
    size_t promoted_line_bytes; /* of the lines that left gen0 */
    size_t stack_bytes, pinned_objects, card_slots, useful_card_slots, cleared_handles;
    unsigned compacted; /* as in the GCEnd event */

    uint64_t start_cpu_ns, phase_start_ns;
    size_t phase_start_bytes;
    struct {
        uint64_t ns;
        size_t bytes;
    } phases[PHASE_COUNT];
};

extern struct collection_totals {
    uint64_t started, of_generation[3], background, compacting;
} collection_totals;

/* The processor time that the calling thread has used. */
uint64_t collection_cpu_ns(void);

/* Clears the record, but keeps its vectors' memory. */
void collection_begin(struct running_collection *gc, struct request request, enum gc_kind kind);

/* Charges `phase` with the time and the bytes since the previous call. */
void collection_end_phase(struct running_collection *gc, enum gc_phase phase);

void collection_end(struct running_collection *gc, const size_t budget_bytes[GENERATION_COUNT],
                    size_t finalizers_pending);
