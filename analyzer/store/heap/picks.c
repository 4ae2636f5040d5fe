#include "analyzer/store/heap/picks.h"

#include "analyzer/store/heap/reading.h"

uint32_t heap_pick_route(struct heap *heap, uint32_t position)
{
    uint32_t *route = &heap->reading->pick_routes[position];
    if (*route == 0)
        *route = heap_route_of(heap, heap_pick(heap, position));
    return *route;
}
