/* Paths as people read them. Every table, finding and picture shows a path through these steps.
 *
 * Two kinds of step are folded into the one that follows them. Plumbing only carries other objects,
 * as a map's table and nodes do. The lead is the way from a root through the runtime's own code.
 * The runtime's description says which is which. With --raw, nothing is folded. */
#pragma once

#include "analyzer/analysis/heap/paths.h"

struct shown_step {
    /* The objects that it arrives at. The label is that of the last reference on the way there, or
     * in the first step, of the root. */
    struct heap_step to;
    unsigned position; /* of those objects on the whole path */
    unsigned folded;   /* how many steps just before them are left out */

    char *name; /* of the field, variable or root; NULL if it is not recorded */
    char *via;  /* the same in words, as "captured cache" or "static users"; may be NULL */

    /* A function's definition, or the line at which a local variable's frame stands. */
    struct heap_location location;
    bool has_other_locations; /* the step's objects are different functions */
    const char *thread;       /* the name of this thread, or of one of these; may be NULL */
    const char *callee; /* the library's function that has the local, if the program's has not */
};

struct shown_path {
    GArray *steps; /* of struct shown_step, root first */
    enum heap_hold hold;
    double share;
    bool example_only; /* these three are as in struct heap_path */
};

static inline struct shown_step *shown_step_at(const struct shown_path *path, unsigned position)
{
    return &g_array_index(path->steps, struct shown_step, position);
}

/* The last step is always shown. The result's texts last as long as the heap. */
struct shown_path *heap_fold_path(struct heap *heap, const struct heap_path *path);

/* The same for the steps after `position`, without a lead. */
struct shown_path *heap_fold_below(struct heap *heap, const struct heap_path *path,
                                   unsigned position);

/* The number of steps that remain if the plumbing at the path's end is left out. */
unsigned heap_length_without_plumbing(const struct heap *heap, const struct heap_path *path);

/* As heap_paths, but of struct shown_path *. Paths that differ only in what is folded are one. */
GPtrArray *heap_shown_paths(struct heap *heap, const struct heap_selection *selection,
                            uint64_t limit, uint64_t *total);

void shown_path_free(struct shown_path *path);

typedef struct shown_path ShownPath; /* for g_autoptr(ShownPath) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ShownPath, shown_path_free)
