/* A heap's nodes in their final order, as the totals are worked out from them. */
#pragma once

#include "analyzer/model/heap/digest.h"

struct ordered_heap {
    uint32_t node_count, reachable_count, type_count;
    const struct heap_type *type_list;
    const uint32_t *positions; /* the final number of each of the builder's nodes */
    const uint32_t *types, *routes, *extents, *dominators;
    const uint8_t *states;
    /* Each dominator's nodes are a range, so running sums give own and retained sizes alike. */
    const uint64_t *bytes_before;
};

static inline uint64_t ordered_bytes(const struct ordered_heap *heap, uint32_t node)
{
    return heap->bytes_before[node + 1] - heap->bytes_before[node];
}

static inline uint64_t ordered_retained(const struct ordered_heap *heap, uint32_t node)
{
    return heap->bytes_before[node + heap->extents[node]] - heap->bytes_before[node];
}
