/* Leak suspects: places where many objects, or one huge array, take a large share of the heap. */
#pragma once

#include "analyzer/analysis/heap/paths.h"

struct heap_suspect {
    /* The program's own object that accumulates, or else the collection; HEAP_ROOT if roots hold
     * the items directly. */
    uint32_t holder;
    uint64_t retained_bytes; /* the holder's; under the roots, the items' */
    uint32_t item_route;     /* of what accumulates */
    uint64_t item_count;
    uint64_t reached_bytes; /* in the items and all that they lead to, shared or not; an estimate */
};

/* Of struct heap_suspect, worst first. Others may share the array. */
GArray *heap_suspects(struct heap *heap);

bool heap_suspects_table(struct heap *heap, const GArray *suspects, struct table *out,
                         GError **error);

/* Both of the above. */
bool heap_leaks_table(struct heap *heap, struct table *out, GError **error);
