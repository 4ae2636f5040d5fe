/* Finds where objects lie in the dump by their ids, for a reader that follows many references.
 *
 * The columns answer that with a search and two look-ups. So for each range of addresses that is
 * asked about again and again, this keeps a table that answers with one. */
#pragma once

#include "analyzer/store/heap/heap.h"

struct offset_finder *offset_finder_new(struct heap *heap);
void offset_finder_free(struct offset_finder *finder);

/* As heap_source_offset. It is 0 if the heap has no such object. */
uint64_t offset_finder_find(struct offset_finder *finder, uint64_t id);
