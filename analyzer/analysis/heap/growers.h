/* Finds the places in a heap that grow: for each, the step of a path at which objects multiply.
 *
 * The search goes down from the roots and stops at the first step that explains the gain below it.
 * So if a table keeps its size while there are more and more such tables, the place is the one
 * that holds the tables. Two snapshots' paths are matched by their names, since objects move. */
#pragma once

#include "analyzer/analysis/heap/suspects.h"

/* Its routes are those of the later snapshot. */
struct heap_grower {
    uint32_t route;     /* of the objects that multiply, such as a table's entries */
    uint32_t other_end; /* the route of a doubly linked list's other half, or 0 */
    /* Of the first objects on `route`, or below, that have a type of the program's. */
    uint32_t item_route;
    bool has_other_items; /* `items` counts some on other routes below `route` too */
    bool is_dictionary;   /* `route` stands for all its small siblings of one type */
    /* A collection moves objects between its routes, so those that moved count as there before. */
    double items_before, items;
    double bytes_before, bytes; /* in all that the objects on `route` lead to */
    double gained_bytes;        /* leaves out objects that only changed their owner */
};

struct heap_gains {
    GArray *growers;     /* of struct heap_grower, the largest gain first */
    double gained_bytes; /* by the whole heap */

    /* The rest is private. */
    struct heap *before, *after;
    uint64_t *keys_before, *keys;
    uint32_t *twins; /* for each route, the first one with the same names, which stands for it */
    struct route_gain *of_route;
};

/* Both heaps have to outlast the result. */
struct heap_gains *heap_gains_between(struct heap *before, struct heap *after);

/* The same for one snapshot, given an estimate of the bytes that each route's own objects gained.
 */
struct heap_gains *heap_gains_estimated(struct heap *heap, const double *bytes_of_route);

void heap_gains_free(struct heap_gains *gains);

/* A grower's figures in these gains. It may come from a comparison of the same later snapshot with
 * another earlier one. */
struct heap_grower heap_grower_in(const struct heap_gains *gains, const struct heap_grower *grower);

/* Whether the two are the same place, or one lies inside the other. */
bool heap_growers_overlap(const struct heap_gains *gains, const struct heap_grower *a,
                          const struct heap_grower *b);

/* What the growers inside one of the later snapshot's suspects gained. */
double heap_gain_of_suspect(const struct heap_gains *gains, const struct heap_suspect *suspect);

typedef struct heap_gains HeapGains; /* for g_autoptr(HeapGains) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeapGains, heap_gains_free)
