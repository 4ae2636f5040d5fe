/* Growth between two snapshots, which are matched by names alone, since objects move. */
#pragma once

#include <math.h>

#include "analyzer/store/heap/heap.h"

struct heap_growth {
    /* A type or a route in each heap; HEAP_NONE in the one that lacks it. */
    uint32_t before, after;
    struct heap_amount amount_before, amount_after;
    /* Of a route's change in bytes, the part that other routes to its type make up for, as when
     * objects change their nearest owner. It has the change's sign. */
    int64_t moved_bytes;
    bool is_merged; /* it adds up types that only one of the heaps tells apart */
};

static inline int64_t growth_bytes(const struct heap_growth *growth)
{
    return (int64_t)(growth->amount_after.bytes - growth->amount_before.bytes);
}

static inline int64_t growth_count(const struct heap_growth *growth)
{
    return (int64_t)(growth->amount_after.count - growth->amount_before.count);
}

static inline int64_t growth_net_bytes(const struct heap_growth *growth)
{
    return growth_bytes(growth) - growth->moved_bytes;
}

/* Whether that is worth telling. */
static inline bool growth_is_much_moved(const struct heap_growth *growth)
{
    return fabs((double)growth->moved_bytes) > fabs((double)growth_bytes(growth)) / 10;
}

enum diff_key { DIFF_BY_TYPE, DIFF_BY_PATH };

/* Of struct heap_growth: what changed, from most grown in net bytes to most shrunk. */
GArray *heap_growth(struct heap *before, struct heap *after, enum diff_key key);

/* For each route, a hash of the names on its path, which is the same in every snapshot. */
uint64_t *heap_route_keys(struct heap *heap);

/* heap_growth by path, for a caller that has the keys already. */
GArray *heap_route_growth(struct heap *before, const uint64_t *keys_before, struct heap *after,
                          const uint64_t *keys_after);

/* Paths are matched by their names, so not if only one heap's source has those of fields. Such
 * sources also differ in the roots that they know, and so give an object different paths. */
static inline bool heap_paths_match(const struct heap *before, const struct heap *after)
{
    return before->info.has_field_names == after->info.has_field_names;
}

/* Refuses two heaps whose paths do not match. */
bool heap_check_paths_match(const struct heap *before, const struct heap *after, GError **error);

/* For each route of `after`, the bytes that it has gained at least, whatever the paths in `before`
 * were: what it has beyond all that its type had then. Free the array with g_free. */
double *heap_least_route_gains(struct heap *before, struct heap *after);

/* Refuses the heaps of two runtimes, and warns if the two seem to be given in the wrong order.
 * `notes` may be NULL. */
bool heap_check_pair(struct heap *before, struct heap *after, struct table *notes, GError **error);

bool heap_diff_table(struct heap *before, struct heap *after, enum diff_key key, struct table *out,
                     GError **error);

/* The same table, for rows that the caller has picked from heap_growth. */
bool heap_growth_table(struct heap *before, struct heap *after, enum diff_key key,
                       const GArray *rows, struct table *out, GError **error);
