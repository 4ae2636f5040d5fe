/* The tables of `gcscope leaks`. */
#pragma once

#include "analyzer/store/heap/heap.h"

/* The suspects of one snapshot. */
bool heap_leaks_table(struct heap *heap, struct table *out, GError **error);

/* The places that grow, with the same columns and more. `earlier` is from heaps_open_before, and is
 * not empty. */
bool heap_growing_table(struct heap *heap, const GPtrArray *earlier, struct table *out,
                        GError **error);
