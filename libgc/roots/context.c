#include "libgc/roots/context.h"

#include <stdatomic.h>

uint64_t allocated_total_bytes;

static uintptr_t objects_end(const struct context *context)
{
    uintptr_t header = context->anchor;

    while (header < context->zeroed_end && *(uint64_t *)header)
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

bool context_advance(struct context *context)
{
    if (context->next_spare == context->spare_count) {
        context->next_spare = context->spare_count = 0;
        return false;
    }
    struct line_run run = context->spares[context->next_spare];
    uintptr_t start = line_address(run.first);

    if (start != context->run_end) {
        if (context->run_end) {
            context_count_up_to(context, context->shared->next);
            close_run(context->shared->next, context->run_end);
        }
        /* In this order, the context is whole at every step, as a fork may find it. */
        context->run_end = 0;
        atomic_signal_fence(memory_order_seq_cst);
        context->anchor = context->zeroed_end = context->counted_end = start;
        context->shared->next = start;
        context->shared->limit = context->limit = 0;
        atomic_signal_fence(memory_order_seq_cst);
    }
    context->run_end = line_address(run.end);
    if (++context->next_spare < context->spare_count)
        __builtin_prefetch((void *)line_address(context->spares[context->next_spare].first), 1);
    return true;
}

size_t context_retire(struct context *context)
{
    size_t unused_bytes = 0;

    for (size_t i = context->next_spare; i < context->spare_count; i++)
        if (line_address(context->spares[i].end) != context->run_end)
            unused_bytes += close_run(line_address(context->spares[i].first),
                                      line_address(context->spares[i].end));
    context->next_spare = context->spare_count = 0;
    if (context->run_end) {
        uintptr_t end = objects_end(context);
        context_count_up_to(context, end);
        unused_bytes += close_run(end, context->run_end);
    }
    heap.object_bytes[GEN0] += context->unreported_bytes;
    allocated_total_bytes += context->unreported_bytes;

    /* Thread-locals lie within the scanned stack, so no heap address may stay behind. */
    context->shared->limit = context->shared->next = 0;
    context->anchor = context->limit = context->zeroed_end = context->run_end = 0;
    context->counted_end = context->unreported_bytes = 0;
    return unused_bytes;
}

bool context_is_mid_allocation(const struct context *context)
{
    uintptr_t next = context->shared->next;
    return context->run_end && next <= context->limit && objects_end(context) < next;
}
