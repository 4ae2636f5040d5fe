#include "analyzer/analysis/causes/route_tests.h"

#define MOST_STEPS_PER_LINK 8
#define SAMPLED_REFERENCES 200
#define LEAST_REGION_BYTES (1 << 20)
#define LEAST_ARRAYS 3 /* fewer could be aligned by chance */

bool heap_is_chained(struct heap *heap, uint32_t node, unsigned least)
{
    uint32_t route = heap_route_of(heap, node);
    for (unsigned gap = 0; least > 0 && node != HEAP_ROOT && gap < MOST_STEPS_PER_LINK; gap++) {
        node = heap_parent(heap, node);
        if (heap_route_of(heap, node) == route) {
            least--;
            gap = 0;
        }
    }
    return least == 0;
}

bool heap_mostly_refers_to(struct heap *heap, uint32_t node, const char *const *types)
{
    struct heap_range edges = heap_edges_from(heap, node);
    uint64_t count = edges.end - edges.first, sampled = MIN(count, SAMPLED_REFERENCES), found = 0;
    for (uint64_t i = 0; i < sampled; i++) {
        uint32_t target = heap_edge_target(heap, edges.first + (uint32_t)(i * count / sampled));
        found += names_match(types, heap_type_title(&heap->types[heap_type_of(heap, target)]));
    }
    return found > 0 && 10 * found >= 9 * sampled;
}

bool heap_route_wastes_regions(struct heap *heap, uint32_t node)
{
    uint32_t route = heap_route_of(heap, node);
    uint64_t bytes = heap_bytes(heap, node), addresses = 0, arrays = 0;
    if (bytes <= LEAST_REGION_BYTES / 2)
        return false;

    for (uint32_t other = heap_next_retaining(heap, 1, LEAST_REGION_BYTES / 2);
         other < heap->reachable_end;
         other = heap_next_retaining(heap, other + 1, LEAST_REGION_BYTES / 2)) {
        if (heap_route_of(heap, other) == route && heap_bytes(heap, other) >= bytes) {
            addresses |= heap_id(heap, other);
            arrays++;
        }
    }
    /* This may be a multiple of the true size, if every array takes that many regions. */
    uint64_t region = addresses & -addresses;
    if (arrays < LEAST_ARRAYS || region < LEAST_REGION_BYTES || bytes <= region / 2)
        return false;
    uint64_t taken = (bytes + region - 1) / region * region;
    return 3 * (taken - bytes) >= taken - taken / 32;
}

bool heap_has_few_weak_roots(struct heap *heap, uint64_t count)
{
    struct heap_range roots = heap_edges_from(heap, HEAP_ROOT);
    uint64_t weak = 0;
    for (uint32_t edge = roots.first; edge < roots.end && weak < count; edge++)
        weak += heap_label(heap, heap_edge_label(heap, edge))->link == LINK_WEAK;
    return weak > 0 && weak < count;
}
