/* The dominator tree: what would be freed with each object. */
#pragma once

#include "analyzer/analysis/heap/select.h"

/* Up to `limit` children (uint32_t) of a node or of HEAP_ROOT, largest first. `total` may be NULL.
 */
GArray *heap_dominated(struct heap *heap, uint32_t node, uint64_t limit, uint64_t *total);

/* The tree under the root or under the selected objects (`selection` may be NULL), at most `depth`
 * levels deep unless that is 0. If the table cannot take it all, it gets the largest branches. */
bool heap_dominators_table(struct heap *heap, const struct heap_selection *selection,
                           unsigned depth, struct table *out, GError **error);

/* The same columns, for nodes that the caller has picked. */
bool heap_dominator_rows(struct heap *heap, const uint32_t *nodes, size_t count, struct table *out,
                         GError **error);
