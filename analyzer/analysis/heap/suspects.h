/* Leak suspects: the places where many alike objects, or one huge array, take a large share of the
 * heap. Every command, picture and rule that speaks of a suspect takes it from here.
 *
 * All figures are exact, and no object counts for two suspects. */
#pragma once

#include "analyzer/analysis/heap/paths.h"

/* What piles up. */
struct suspect_items {
    uint32_t type;
    uint32_t route;   /* the one that most of them are on; others may have objects on it too */
    uint32_t example; /* the node that retains most */
    uint64_t count;
    uint64_t bytes; /* what they retain, each by itself */
};

struct heap_suspect {
    /* The nearest object of the program's own above the items, or else their collection. HEAP_ROOT
     * if roots hold them directly. */
    uint32_t holder;

    /* From a root through the holder to the items; never empty. The figures of its steps are this
     * suspect's alone, even where other holders have paths of the same shape. */
    struct heap_path *path;
    unsigned first_own_step; /* the steps before this one lead to other things too */
    struct suspect_items items;
    struct heap_path *weight; /* from the items on to their bytes; see weight.h */
    unsigned ways_in; /* how many of the holder's fields lead to items; `path` takes one of them */

    uint64_t reached_bytes;  /* the items with their collection, and all that they lead to */
    uint64_t retained_bytes; /* the part of that which nothing but the holder keeps alive */
};

/* Whether others keep most of it alive too, so that emptying the holder would free little. */
static inline bool heap_suspect_is_shared(const struct heap_suspect *suspect)
{
    return suspect->retained_bytes < suspect->reached_bytes / 2;
}

/* The one figure by which a suspect is ranked and spoken of. */
static inline uint64_t heap_suspect_bytes(const struct heap_suspect *suspect)
{
    return heap_suspect_is_shared(suspect) ? suspect->reached_bytes : suspect->retained_bytes;
}

/* Of struct heap_suspect, the largest first. They are computed once for each snapshot, so the
 * array is shared and must not be changed. After an error it is empty, and heap_check fails. */
GArray *heap_suspects(struct heap *heap);
