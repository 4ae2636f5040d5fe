/* A thread's allocation context: the run of gen0 lines that it fills, and zeroes as it goes.
 *
 *     anchor <= next <= limit <= zeroed_end <= run_end
 *
 * Inline code moves `next` before it looks at the limit, so `next` is exact only in the library's
 * own slow path. Others find the end of the objects by walking from the anchor. */
#pragma once

#include "libgc/heap/heap.h"

enum { SPARE_RUNS = 16 };

struct context {
    struct gcs_context_ *shared; /* what inline code uses; its limit may be lowered to 0 */
    uintptr_t anchor;            /* the header of a recent object, or where the first will go */
    uintptr_t limit, zeroed_end;
    uintptr_t run_end;     /* 0: there is no run, and shared->next means nothing */
    uintptr_t counted_end; /* the objects before this are in the figures below */
    uint64_t allocated_bytes;
    uint64_t unreported_bytes; /* not yet in the heap's figures */
    int64_t until_sample;      /* bytes; negative once the sample point is passed */
    size_t room_when_bypassed;
    size_t claimed_bytes; /* since the latest pause */

    /* Claimed with the current run, so that short runs do not cost a lock each. */
    uint32_t next_spare, spare_count;
    struct line_run spares[SPARE_RUNS];
};

/* Since gcs_init, but for the contexts' unreported bytes. */
extern uint64_t allocated_total_bytes;

static inline void context_count_up_to(struct context *context, uintptr_t end)
{
    size_t bytes = end - context->counted_end;

    context->counted_end = end;
    context->allocated_bytes += bytes;
    context->unreported_bytes += bytes;
    context->until_sample -= (int64_t)bytes;
}

/* With the heap lock, after context_advance has found none. */
static inline void context_add_spare(struct context *context, struct line_run run)
{
    context->spares[context->spare_count++] = run;
    context->claimed_bytes += (run.end - run.first) * LINE_BYTES;
}

/* By the owner, in a critical section, with `next` exact. Moves on to the next spare run, or
 * returns false if there is none. */
bool context_advance(struct context *context);

/* With the heap lock, for the caller's context or a stopped thread's. Returns the unused bytes. */
size_t context_retire(struct context *context);

/* For the owner's signal handler: whether inline code has claimed an object but not yet written its
 * header. */
bool context_is_mid_allocation(const struct context *context);
