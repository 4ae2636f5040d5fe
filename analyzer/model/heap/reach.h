/* Finds how firmly each object is held, and its best path from the roots.
 *
 * The search is breadth-first, in stages. It follows a stack slot or a pin only when globals and
 * handles lead to nothing new, since those name an owner better, and a weaker link only when no
 * firmer one is left. So the best path has the firmest hold, and is short. */
#pragma once

#include "analyzer/model/heap/graph.h"

/* The reachable nodes in the order found, from HEAP_ROOT; a parent comes before its children. */
struct heap_reach {
    uint32_t count;
    uint32_t *nodes;
    uint32_t *parents; /* positions in these arrays */
    uint32_t *labels;  /* of the reference from the parent */
};

/* Sets the hold in each of the graph's `states`. */
void heap_reach_find(struct heap_reach *reach, struct heap_graph *graph);
void heap_reach_clear(struct heap_reach *reach);
