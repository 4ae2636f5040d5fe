/* Merges the best paths of all objects by shape.
 *
 * A route is a parent route, a label and a type. A step that repeats the steps before it, as along
 * a list or round a cycle, leads back to the earlier route, so a list of any length is one. */
#pragma once

#include "analyzer/model/heap/columns.h"
#include "analyzer/model/heap/reach.h"

/* Beyond this many, further objects share one elided route for each type and hold. */
#define MAX_ROUTES (1u << 20)

struct route_step {
    uint32_t parent, label, type;
    uint32_t repeat_label; /* or HEAP_NONE */
    uint32_t flags;
    uint32_t child_count;
};

/* Returns the struct route_step of each route; a parent precedes its children. Replaces each of
 * the reach's `labels` with that node's route. */
GArray *heap_routes_find(const struct heap_graph *graph, struct heap_reach *reach);
