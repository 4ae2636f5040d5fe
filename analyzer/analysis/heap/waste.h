/* Duplicate strings and arrays, and arrays that are mostly empty. */
#pragma once

#include "analyzer/store/heap/heap.h"

/* Both kinds, largest first. Values are shown only with `show_values`, and only if the import kept
 * them. Fails with ERROR_NOT_RECORDED if the source can tell neither. */
bool heap_waste_table(struct heap *heap, bool show_values, struct table *out, GError **error);
