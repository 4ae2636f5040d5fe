/* The routes of a heap's picks. */
#pragma once

#include "analyzer/store/heap/heap.h"

/* The route of heap_pick(heap, position). The picks lie all over the heap, so that reading their
 * routes unpacks a whole column. Each is therefore remembered. */
uint32_t heap_pick_route(struct heap *heap, uint32_t position);
