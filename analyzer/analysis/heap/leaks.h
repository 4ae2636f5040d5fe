/* Leak suspects: places where many objects, or one huge array, take a large share of the heap. */
#pragma once

#include "analyzer/analysis/heap/paths.h"

struct heap_suspect {
    uint32_t holder;         /* node: the program's own object that accumulates, if there is one */
    uint64_t retained_bytes; /* the holder's, or the items' if others share them */
    uint32_t item_route;     /* of what accumulates */
    uint64_t item_count;
};

/* Of struct heap_suspect, worst first. */
GArray *heap_suspects(struct heap *heap);

bool heap_leaks_table(struct heap *heap, struct table *out, GError **error);
