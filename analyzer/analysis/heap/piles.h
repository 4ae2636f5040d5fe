/* Measures parts of a heap exactly.
 *
 * Every live object has one best path from the roots, so the paths form a tree. A pile is a part of
 * that tree: an object with all that it leads to, or some of its branches. Where one pile lies
 * inside another, its objects count only for the inner one, so no byte is counted twice. */
#pragma once

#include "analyzer/store/heap/heap.h"

#define MOST_PILES 250

struct heap_pile {
    uint32_t top;
    /* The routes of those children of `top` that the pile consists of, as a set. If it is NULL, the
     * pile is `top` itself with all its children. */
    GHashTable *branches;
    uint32_t holder; /* any node, for `retained_bytes` */

    /* heap_piles_measure fills in the rest. */
    uint64_t bytes;
    uint64_t retained_bytes; /* the part of `bytes` that `holder` retains */
    GArray *ranges;          /* of struct heap_range: its nodes, in ascending order */
    bool fills_its_routes;   /* no other object shares a route with one of its own */
};

/* The time goes by the number of children that the piles' dominators have, and not by the size of
 * the heap. There may be up to MOST_PILES. */
void heap_piles_measure(struct heap *heap, struct heap_pile *const *piles, size_t count);

void heap_pile_clear(struct heap_pile *pile);

/* The objects of one pile that are on one route. */
struct pile_part {
    uint32_t route;
    uint32_t largest; /* the node that retains most */
    uint64_t count, retained_bytes;
};

/* Fills in parts of which only `route` is set. The routes differ, and lie within the pile. */
void heap_pile_measure_parts(struct heap *heap, const struct heap_pile *pile,
                             struct pile_part *parts, size_t count);
