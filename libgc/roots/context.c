#include "libgc/roots/context.h"

uint64_t allocated_total_bytes;

static uintptr_t objects_end(const struct context *context)
{
    uintptr_t header = context->anchor;

    while (header < context->zeroed_end && *(uint64_t *)header)
        header = object_end(header + WORD_BYTES);
    return header;
}

void context_install(struct context *context, struct line_run run)
{
    uintptr_t start = line_address(run.first);

    context->claimed_bytes += line_address(run.end) - start;
    if (start != context->run_end) {
        context_retire(context);
        context->anchor = context->zeroed_end = context->counted_end = start;
        context->shared->next = start;
    }
    context->run_end = line_address(run.end);
}

size_t context_retire(struct context *context)
{
    size_t unused_bytes = 0;

    if (context->run_end) {
        uintptr_t end = objects_end(context);
        context_count_up_to(context, end);
        unused_bytes = context->run_end - end;
        if (unused_bytes > 0)
            *(uint64_t *)end = 0;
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
