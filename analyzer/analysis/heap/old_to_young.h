/* The references from old objects to young ones, in a snapshot that has generations. */
#pragma once

#include "analyzer/store/heap/heap.h"

/* Returns the numbers of those references, as uint32_t, and counts the live young objects. */
GArray *heap_old_to_young(struct heap *heap, uint64_t *young_objects);
