/* The tests of analyzer/runtimes/patterns.h that look at many objects of a kind. */
#pragma once

#include "analyzer/store/heap/heap.h"

/* Whether the object's best path goes through at least this many others of its route. */
bool heap_is_chained(struct heap *heap, uint32_t node, unsigned least);

/* Whether nine in ten of the object's references lead to these types, by an even sample. */
bool heap_mostly_refers_to(struct heap *heap, uint32_t node, const char *const *types);

/* Whether the large arrays on the object's route each have whole regions to themselves, and leave a
 * third of those empty. A dump does not give the regions' size, but the arrays' addresses do. */
bool heap_route_wastes_regions(struct heap *heap, uint32_t node);

/* Whether the dump lists weak roots at all, and fewer than `count`. */
bool heap_has_few_weak_roots(struct heap *heap, uint64_t count);
