/* A thread's allocation context: the runs of gen0 lines that it has claimed, and its lanes.
 *
 * Each type allocates in one lane, so that objects of a kind lie together: they tend to be used
 * together and to die together. A lane fills a zeroed chunk, cut from the front of the run.
 *
 *     anchor <= next <= limit <= end
 *
 * Inline code moves `next` before it looks at the limit, so `next` is exact only in the library's
 * own slow path. Others find the end of the objects by walking from the anchor. */
#pragma once

#include "libgc/heap/heap.h"

enum { SPARE_RUNS = 16 };

struct lane {
    struct gcs_lane_ *shared; /* what inline code uses; its limit may be lowered to 0 */
    uintptr_t anchor;         /* the header of a recent object, or where the first will go */
    uintptr_t limit;
    uintptr_t end;         /* 0: there is no chunk, and shared->next means nothing */
    uintptr_t counted_end; /* the objects before this are in the context's figures */
    int64_t until_sample;  /* bytes; negative once the sample point is passed */
    size_t chunk_bytes;    /* of the next chunk; it grows with the lane's appetite */
};

struct context {
    struct lane *lanes;          /* from malloc: dlopen has little room for thread-locals */
    uintptr_t run_next, run_end; /* what no lane has taken yet */
    uint64_t allocated_bytes;
    uint64_t unreported_bytes; /* not yet in the heap's figures */
    bool has_sample_points;
    size_t room_when_bypassed;
    size_t claimed_bytes; /* since the latest pause */

    /* Claimed with the current run, so that short runs do not cost a lock each. */
    uint32_t next_spare, spare_count;
    struct line_run spares[SPARE_RUNS];
};

/* Since gcs_init, but for the contexts' unreported bytes. */
extern uint64_t allocated_total_bytes;

/* For the calling thread, whose context is zero. Returns false if there is no memory. */
bool context_init(struct context *context);

/* With the heap lock. Retires it first. */
void context_free(struct context *context);

/* For the owner, if it has a context: what inline code has allocated since its slow paths. */
size_t context_uncounted_bytes(const struct context *context);

static inline void context_count_up_to(struct context *context, struct lane *lane, uintptr_t end)
{
    size_t bytes = end - lane->counted_end;

    lane->counted_end = end;
    lane->until_sample -= (int64_t)bytes;
    context->allocated_bytes += bytes;
    context->unreported_bytes += bytes;
}

/* By the owner, with `next` exact. */
static inline size_t lane_uncounted_bytes(const struct lane *lane)
{
    return lane->end ? lane->shared->next - lane->counted_end : 0;
}

/* With the heap lock, after context_make_room has run out of spares. */
static inline void context_add_spare(struct context *context, struct line_run run)
{
    context->spares[context->spare_count++] = run;
    context->claimed_bytes += (run.end - run.first) * LINE_BYTES;
}

static inline size_t context_room(const struct context *context)
{
    return context->run_end - context->run_next;
}

/* Whether an object that does not fit should go around the run, which has room for others. */
bool context_is_worth_keeping(const struct context *context, size_t footprint);

/* By the owner, in a critical section, with `next` exact and counted. Gives the lane zeroed room
 * for `footprint`, or returns false if the context's runs have none. */
bool context_make_room(struct context *context, struct lane *lane, size_t footprint);

/* Sends the owner's next allocation to the slow path. */
void context_close_lanes(struct context *context);

/* With the heap lock, for the caller's context or a stopped thread's. Returns the unused bytes. */
size_t context_retire(struct context *context);

/* For the owner's signal handler: whether inline code has claimed an object but not yet written its
 * header. */
bool context_is_mid_allocation(const struct context *context);
