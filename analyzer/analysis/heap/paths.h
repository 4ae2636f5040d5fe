/* Retention paths: what keeps objects alive, from a root down. These have every step; folding.h
 * turns them into what people are shown. */
#pragma once

#include "analyzer/analysis/heap/select.h"

/* The first step of a path that has this many is where objects multiply. */
#define HEAP_MANY_OBJECTS 16

struct heap_step {
    uint32_t type;
    uint32_t label; /* of the reference that leads here; in the first step, of the root */
    /* The label by which a list or cycle that is folded into this step goes on, or HEAP_NONE. */
    uint32_t repeat_label;
    uint32_t route; /* equal in the steps that merged paths have in common */
    uint32_t node;  /* the object, or the one of them that retains most */
    uint64_t count; /* objects folded into the step */
    uint64_t retained_bytes;
    /* The step's objects hold the next step together, so that none of them retains it. Then
     * `retained_bytes` is all that they lead to, which others may hold as well. */
    bool leads_only;
    bool has_more; /* the last step counts objects on other routes too, and this one does not */
};

struct heap_path {
    GArray *steps; /* of struct heap_step, root first; the last is what was asked about */
    enum heap_hold hold;
    double share;      /* of the selection's retained bytes; NaN on a path to one object */
    bool example_only; /* the steps are one object's, and stand for paths of many shapes */
};

static inline struct heap_step *heap_path_step(const struct heap_path *path, unsigned position)
{
    return &g_array_index(path->steps, struct heap_step, position);
}

/* Up to `limit` struct heap_path *. For types, the best paths of all their objects, merged by
 * shape, largest first. For one object, a few that really differ, best first. An unreachable
 * object has none. `total` may be NULL. */
GPtrArray *heap_paths(struct heap *heap, const struct heap_selection *selection, uint64_t limit,
                      uint64_t *total);

struct heap_path *heap_path_to_node(struct heap *heap, uint32_t node);
struct heap_path *heap_path_of_route(struct heap *heap, uint32_t number);
void heap_path_free(struct heap_path *path);

/* For building a path by hand. */
struct heap_path *heap_path_new(void);
struct heap_step heap_step_of_route(struct heap *heap, uint32_t number,
                                    const struct heap_route *route);

/* Paths reach each half of a doubly linked list from the nearer end, and so by different fields. */
bool heap_routes_are_one_list(struct heap *heap, uint32_t one, uint32_t other);

typedef struct heap_path HeapPath; /* for g_autoptr(HeapPath) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeapPath, heap_path_free)
