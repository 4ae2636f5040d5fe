#include "libgc/roots/context.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "libgc/heap/poison.h"

enum {
    FIRST_CHUNK_BYTES = 512,
    LARGEST_CHUNK_BYTES = 8192, /* the program finds them still in the first-level cache */
    SPARE_PREFETCH_BYTES = 1024,
    WORTH_KEEPING_BYTES = 512,
};

__thread struct gcs_lane_ gcs_lanes_v2[LANES];
__thread volatile uint8_t gcs_storing_v2;
uint64_t allocated_total_bytes;

#define FOR_EACH_LANE(lane, context) \
    for (struct lane * (lane) = (context)->lanes; (lane) < (context)->lanes + LANES; (lane)++)

bool context_init(struct context *context)
{
    context->lanes = malloc(LANES * sizeof *context->lanes);
    for (size_t i = 0; context->lanes && i < LANES; i++)
        context->lanes[i] =
            (struct lane){ .shared = &gcs_lanes_v2[i], .chunk_bytes = FIRST_CHUNK_BYTES };
    return context->lanes;
}

void context_free(struct context *context)
{
    context_retire(context);
    free(context->lanes);
    context->lanes = NULL;
}

size_t context_uncounted_bytes(const struct context *context)
{
    size_t bytes = 0;
    for (size_t i = 0; context->lanes && i < LANES; i++)
        bytes += lane_uncounted_bytes(&context->lanes[i]);
    return bytes;
}

static uintptr_t objects_end(const struct lane *lane)
{
    uintptr_t header = lane->anchor;

    while (header < lane->end && *(uint64_t *)header)
        header = object_end(header + WORD_BYTES);
    return header;
}

/* A zero header ends a run that is not full. Returns the bytes left. */
static size_t close_run(uintptr_t end, uintptr_t run_end)
{
    if (end < run_end)
        *(uint64_t *)end = 0;
    return run_end - end;
}

/* A fork may find the context at any step. The fences here and below keep it whole. */
static bool take_spare(struct context *context)
{
    if (context->next_spare == context->spare_count) {
        context->next_spare = context->spare_count = 0;
        return false;
    }
    struct line_run run = context->spares[context->next_spare];

    if (line_address(run.first) != context->run_end) {
        close_run(context->run_next, context->run_end);
        context->run_end = 0;
        atomic_signal_fence(memory_order_seq_cst);
        context->run_next = line_address(run.first);
        atomic_signal_fence(memory_order_seq_cst);
    }
    context->run_end = line_address(run.end);
    if (++context->next_spare < context->spare_count)
        lines_prefetch(context->spares[context->next_spare], SPARE_PREFETCH_BYTES);
    return true;
}

/* Unless no others have come since the last time. */
bool context_is_worth_keeping(const struct context *context, size_t footprint)
{
    return context_room(context) >= WORTH_KEEPING_BYTES &&
           (footprint > LARGEST_CHUNK_BYTES ||
            context_room(context) != context->room_when_bypassed);
}

/* A chunk that follows the lane's last one continues it. */
static uintptr_t place_for(const struct context *context, const struct lane *lane)
{
    return lane->end && lane->end == context->run_next ? lane->shared->next : context->run_next;
}

bool context_make_room(struct context *context, struct lane *lane, size_t footprint)
{
    while (context->run_end - place_for(context, lane) < footprint)
        if (context_is_worth_keeping(context, footprint) || !take_spare(context))
            return false;

    uintptr_t start = place_for(context, lane);
    uintptr_t end = min_size(
        context->run_end, round_up(start + footprint + lane->chunk_bytes / 2, lane->chunk_bytes));
    poison_fill(context->run_next, 0, end - context->run_next);
    lines_note_lane(context->run_next, end, lane - context->lanes);
    lane->chunk_bytes = min_size(2 * lane->chunk_bytes, LARGEST_CHUNK_BYTES);
    if (start == context->run_next) {
        lane->end = 0;
        atomic_signal_fence(memory_order_seq_cst);
        lane->shared->next = lane->anchor = lane->counted_end = start;
    }
    atomic_signal_fence(memory_order_seq_cst);
    context->run_next = lane->end = end;
    return true;
}

void context_close_lanes(struct context *context)
{
    FOR_EACH_LANE (lane, context)
        lane->shared->limit = 0;
}

/* Thread-locals lie within the scanned stack, so no heap address may stay behind. */
static size_t retire_lane(struct context *context, struct lane *lane)
{
    size_t unused_bytes = 0;

    if (lane->end) {
        context_count_up_to(context, lane, objects_end(lane));
        unused_bytes = lane->end - lane->counted_end;
    }
    lane->shared->limit = lane->shared->next = 0;
    lane->anchor = lane->limit = lane->end = lane->counted_end = 0;
    lane->chunk_bytes = FIRST_CHUNK_BYTES;
    return unused_bytes;
}

size_t context_retire(struct context *context)
{
    size_t unused_bytes = context->run_end ? close_run(context->run_next, context->run_end) : 0;

    for (size_t i = context->next_spare; i < context->spare_count; i++)
        if (line_address(context->spares[i].end) != context->run_end)
            unused_bytes += close_run(line_address(context->spares[i].first),
                                      line_address(context->spares[i].end));
    context->next_spare = context->spare_count = 0;
    context->run_next = context->run_end = 0;
    FOR_EACH_LANE (lane, context)
        unused_bytes += retire_lane(context, lane);
    heap.object_bytes[GEN0] += context->unreported_bytes;
    allocated_total_bytes += context->unreported_bytes;
    context->unreported_bytes = 0;
    return unused_bytes;
}

bool context_is_mid_allocation(const struct context *context)
{
    FOR_EACH_LANE (lane, context) {
        uintptr_t next = lane->shared->next;
        if (lane->end && next <= lane->limit && objects_end(lane) < next)
            return true;
    }
    return false;
}
