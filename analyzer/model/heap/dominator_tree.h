/* Dominators, by Semi-NCA (Georgiadis, Tarjan and Werneck, "Finding Dominators in Practice").
 *
 * A reference counts only if it lies on a path as firm as its target's best, so a weak pointer or
 * a conservative stack word never takes an object away from a strong owner. */
#pragma once

#include "analyzer/model/heap/graph.h"

/* Positions are the tree's preorder, followed by the unreachable nodes. */
struct dominator_tree {
    uint32_t reachable_count;
    uint32_t *nodes;      /* at each position */
    uint32_t *positions;  /* of each node */
    uint32_t *dominators; /* of each position, as a position; HEAP_ROOT if unreachable */
    uint32_t *extents;    /* of each position: how many it dominates, itself included */
};

/* The graph's holds must be set; see heap_reach_find. It is only read. */
void dominator_tree_build(struct dominator_tree *tree, const struct heap_graph *graph);
void dominator_tree_clear(struct dominator_tree *tree);
