/* The dominator tree: what would be freed with each object. */
#pragma once

#include "analyzer/analysis/heap/select.h"

/* The children of one name under a node: "Widget x 2,000". */
struct heap_dominated_group {
    uint32_t type;
    uint32_t largest; /* node */
    uint64_t count, retained_bytes;
};

/* Up to `limit` children (uint32_t) of a node or of HEAP_ROOT, largest first. `total` may be NULL.
 */
GArray *heap_dominated(struct heap *heap, uint32_t node, uint64_t limit, uint64_t *total);

/* All children, as struct heap_dominated_group, largest first. */
GArray *heap_dominated_groups(struct heap *heap, uint32_t node);

/* The tree under the root or under the selected objects (`selection` may be NULL), at most `depth`
 * levels deep unless that is 0. If the table cannot take it all, it gets the largest branches. */
bool heap_dominators_table(struct heap *heap, const struct heap_selection *selection,
                           unsigned depth, struct table *out, GError **error);
