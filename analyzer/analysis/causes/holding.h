/* A holding is some objects that pile up in one place, with the explanation: who keeps them, where
 * their bytes are, and which of the runtime's patterns they fit. */
#pragma once

#include "analyzer/analysis/causes/matching.h"
#include "analyzer/analysis/heap/suspects.h"

struct heap_holding {
    struct heap_path *path; /* from a root to the items */
    uint32_t example;       /* a typical item */
    uint32_t holder_node;   /* the collection that they are in, or HEAP_ROOT */
    uint32_t entry_route;   /* where objects start to multiply */
    double items, bytes;
    unsigned places;      /* that the figures add up; the path is of one of them */
    bool is_restated;     /* a pattern has made other objects the items; see anchor_is_item */
    bool is_conservative; /* a word that may be no pointer leads to the items or to their weight */
    bool has_ended_items; /* they say themselves that their work is over; see end_states.h */
    bool has_idle_items;  /* they say only that they are not open, active or the like */
    struct trail_reading reading;
    char *held_by, *weight_in; /* the lines of a COLUMN_STEPS, or NULL */
    /* Spells the types and names from the root to the entry. One place lies inside another if its
     * lineage starts with the other's. */
    char *lineage;
};

/* The items are on the last step of `path`, and `entry_route` is the step at which objects start to
 * multiply. The path is not empty. */
struct heap_holding *holding_explain(struct walker *walker, const struct heap_path *path,
                                     uint32_t entry_route, double items, double bytes);
struct heap_holding *holding_of_suspect(struct walker *walker, const struct heap_suspect *suspect);
void holding_free(struct heap_holding *holding);

static inline uint32_t holding_item_route(const struct heap_holding *holding)
{
    return heap_path_step(holding->path, holding->path->steps->len - 1)->route;
}

static inline uint32_t holding_item_type(const struct heap_holding *holding)
{
    return heap_path_step(holding->path, holding->path->steps->len - 1)->type;
}

static inline bool holding_is_harmless(const struct heap_holding *holding)
{
    return holding->reading.pattern && holding->reading.pattern->is_harmless;
}

/* The pattern, if it is a sign of a fault and does not merely describe the container. */
static inline const struct leak_pattern *telling_pattern(const struct heap_holding *holding)
{
    const struct leak_pattern *pattern = holding->reading.pattern;
    return pattern && !pattern->is_ordinary ? pattern : NULL;
}

/* If the two are parts of one leak, as the partitions of a pool are, this adds the figures of
 * `other` to `holding` and returns true. */
bool holding_absorb(struct heap *heap, struct heap_holding *holding,
                    const struct heap_holding *other);

/* The lineage of a path's first `length` steps, as a new text. */
char *heap_lineage(struct heap *heap, const struct heap_path *path, unsigned length);

/* Whether the items are the pieces of code that the runtime has loaded, hang from them one by one,
 * or lie directly in one. What a single module keeps in a collection is the program's. */
bool heap_is_loaded_code(struct heap *heap, const struct heap_path *path);

typedef struct heap_holding Holding; /* for g_autoptr(Holding) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Holding, holding_free)
