/* A long listing visits objects in an order that is not that of the columns, so nearly every value
 * is a miss in the processor's cache. Asking for many at once lets those misses overlap. */
#pragma once

#include "analyzer/store/heap/heap.h"

#define HEAP_PREFETCH_NODES 64 /* a good number to ask for at a time */

enum heap_prefetch_more {
    PREFETCH_DOMINATOR_ID,
    PREFETCH_DOMINATOR_LINK, /* the name by which it holds the node */
};

/* Starts to fetch each node's type, state and sizes. */
void heap_prefetch_figures(struct heap *heap, const uint32_t *nodes, size_t count);

/* Starts to fetch each node's id, its dominator, where its references are, and `more`. */
void heap_prefetch_links(struct heap *heap, const uint32_t *nodes, size_t count,
                         enum heap_prefetch_more more);

enum heap_sort_key {
    HEAP_KEY_RETAINED,
    HEAP_KEY_ID,
    HEAP_KEY_REFERENCES_IN,
    HEAP_KEY_REFERENCES_OUT
};

/* Gives each node a number that sorts as its retained size, its id or its count of references does.
 */
void heap_sort_keys(struct heap *heap, enum heap_sort_key key, const uint32_t *nodes, size_t count,
                    uint64_t *keys);
