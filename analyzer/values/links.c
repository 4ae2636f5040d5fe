#include "analyzer/values/links.h"

#include "analyzer/base/order.h"

/* The objects of the example's type that `owner` retains, itself included. */
static struct heap_range retained_like(struct heap *heap, uint32_t owner, uint32_t example)
{
    const struct heap_type_totals *totals = &heap->totals[heap_type_of(heap, example)];
    uint32_t first = totals->first_instance, end = first + totals->live.count;
    uint32_t end_node = heap_retained_end(heap, owner);
    return (struct heap_range){ LOWER_BOUND(at, first, end, heap_instance(heap, at) < owner),
                                LOWER_BOUND(at, first, end, heap_instance(heap, at) < end_node) };
}

bool find_retained_links(struct heap *heap, uint32_t head, uint64_t size, struct heap_range *links)
{
    uint32_t array = head < heap->reachable_end ? heap_dominator(heap, head) : HEAP_ROOT;
    if (array == HEAP_ROOT || heap->types[heap_type_of(heap, array)].kind != KIND_ARRAY)
        return false;
    struct heap_range arrays = retained_like(heap, array, array);
    *links = retained_like(heap, array, head);
    return arrays.end - arrays.first == 1 && links->end - links->first == size;
}
