/* Finds, from a sample of the heap, the places where alike objects pile up. This decides what is a
 * suspect; suspects.c then measures each one exactly. */
#pragma once

#include "analyzer/analysis/heap/piles.h"

/* Fewer alike objects than this are no crowd, unless they take a quarter of the heap. */
#define CROWD_LEAST_ITEMS 16
#define CROWD_LEAST_LARGE_ITEMS 3
#define CROWD_LARGE_SHARE 0.25

struct heap_crowd {
    struct heap_pile pile; /* not yet measured */
    /* The array, list head or other object from which the items branch out. If it is one huge
     * array, it is also the only item. */
    uint32_t container;
    uint32_t item_route;    /* the route that has most of the items */
    bool is_one_array;      /* see `container` */
    bool container_is_item; /* as the head of a list is */
};

/* Of struct heap_crowd *, at most MOST_PILES. */
GPtrArray *heap_crowds(struct heap *heap);

/* Whether what hangs from this route is too large to be one of the runtime's own tables. */
bool heap_route_stands_out(struct heap *heap, uint32_t route, uint64_t bytes);
