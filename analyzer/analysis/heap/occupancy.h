/* How full each of a snapshot's segments is, and what is pinned in it. */
#pragma once

#include "analyzer/store/heap/heap.h"

/* The segments with the most free space come first. Fails with ERROR_NOT_RECORDED if the snapshot
 * lists none. */
bool heap_occupancy_table(struct heap *heap, struct table *out, GError **error);
