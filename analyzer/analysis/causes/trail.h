/* A trail is the way to one item and on to its bytes, as real objects: the item's best path from a
 * root, and then the heaviest way down from it. Nothing is folded but the links of a list. */
#pragma once

#include "analyzer/analysis/heap/paths.h"

struct item_trail {
    struct heap_path *path; /* root first; each step's `node` is the one object on the trail */
    unsigned item;          /* the item's position */
    unsigned entry; /* where objects start to multiply, as a table's entries do; at most `item` */
};

static inline const struct heap_step *trail_step(const struct item_trail *trail, unsigned position)
{
    return heap_path_step(trail->path, position);
}

/* `entry_route` is on the item's path, and `weight` is from heap_weight_below. */
struct item_trail trail_through(struct heap *heap, uint32_t item, uint32_t entry_route,
                                const struct heap_path *weight);
void trail_clear(struct item_trail *trail);

/* A few objects (uint32_t) from the route of `example`, spread over those that lie near it. The
 * example is the largest, and so may well be unlike the rest. */
GArray *heap_typical_objects(struct heap *heap, uint32_t example);

/* The objects whose paths have the same names as this route's, with all that they lead to. Classes
 * of one name from different loaders give different routes. */
struct heap_amount heap_alike_amount(struct heap *heap, uint32_t route);

typedef struct item_trail Trail; /* for g_auto(Trail) */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trail, trail_clear)
