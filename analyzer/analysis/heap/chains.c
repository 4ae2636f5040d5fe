#include "analyzer/analysis/heap/chains.h"

#define FEWEST_LINKS 3

static bool is_link(struct heap *heap, uint32_t node, uint32_t chain)
{
    return chain != HEAP_NONE && heap_route_of(heap, node) == chain;
}

/* Steps through a subtree. Only objects on a cycle can lead to a further link, so what lies under
 * any other is passed over. */
static uint32_t step_on(struct heap *heap, uint32_t node)
{
    uint32_t end = heap_retained_end(heap, node);
    return end > node + 1 && heap_route_in_cycle(heap, heap_route_of(heap, node)) ? node + 1 : end;
}

uint32_t heap_chain_from(struct heap *heap, uint32_t node, uint32_t outer)
{
    uint32_t chain = heap_route_of(heap, node), end = heap_retained_end(heap, node), links = 0;
    if (!heap_route_in_cycle(heap, chain))
        return HEAP_NONE;
    while (node < end && links < FEWEST_LINKS) {
        if (is_link(heap, node, outer)) {
            node = heap_retained_end(heap, node);
        } else {
            links += is_link(heap, node, chain);
            node = step_on(heap, node);
        }
    }
    return links == FEWEST_LINKS ? chain : HEAP_NONE;
}

GArray *heap_chain_links(struct heap *heap, uint32_t head)
{
    GArray *links = g_array_new(false, false, sizeof(uint32_t));
    uint32_t chain = heap_route_of(heap, head), end = heap_retained_end(heap, head);
    for (uint32_t node = head; node < end;) {
        if (is_link(heap, node, chain)) {
            g_array_append_val(links, node);
            node++;
        } else {
            node = step_on(heap, node);
        }
    }
    return links;
}

GArray *heap_children_outside(struct heap *heap, uint32_t node, uint32_t chain)
{
    GArray *children = g_array_new(false, false, sizeof(uint32_t));
    uint32_t end = heap_retained_end(heap, node);
    for (uint32_t child = node + 1; child < end; child = heap_retained_end(heap, child)) {
        if (!is_link(heap, child, chain))
            g_array_append_val(children, child);
    }
    return children;
}

struct heap_amount heap_retained_outside(struct heap *heap, uint32_t node, uint32_t chain)
{
    uint32_t end = heap_retained_end(heap, node);
    struct heap_amount amount = { end - node, heap_retained_bytes(heap, node) };
    if (chain == HEAP_NONE || !heap_route_in_cycle(heap, heap_route_of(heap, node)))
        return amount;
    for (uint32_t below = node + 1; below < end;) {
        if (is_link(heap, below, chain)) {
            amount.count -= heap_retained_end(heap, below) - below;
            amount.bytes -= heap_retained_bytes(heap, below);
            below = heap_retained_end(heap, below);
        } else {
            below = step_on(heap, below);
        }
    }
    return amount;
}
