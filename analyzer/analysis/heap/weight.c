#include "analyzer/analysis/heap/weight.h"

#include "analyzer/analysis/heap/folding.h"
#include "analyzer/store/heap/picks.h"

#define LEAST_PICKS 6
#define ENOUGH_PICKS 32 /* with fewer, every route is read in their place */
#define LEAST_SHARE 0.4 /* of the objects' bytes, for a step to be followed */

/* For each route from `top` down, how many picks are on it or below it. A route's number is always
 * above its parent's. */
static GHashTable *count_picks(struct heap *heap, uint32_t top)
{
    GHashTable *counts = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) trail = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t pick = 0; pick < HEAP_PICKS; pick++) {
        uint32_t route = heap_pick_route(heap, pick);
        g_array_set_size(trail, 0);
        for (; route > top && route != HEAP_NONE; route = heap_route_parent(heap, route))
            g_array_append_val(trail, route);
        if (route != top)
            continue;
        g_array_append_val(trail, top);
        for (guint i = 0; i < trail->len; i++) {
            void *key = GUINT_TO_POINTER(g_array_index(trail, uint32_t, i));
            unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key));
            g_hash_table_insert(counts, key, GUINT_TO_POINTER(count + 1));
        }
    }
    return counts;
}

/* The child of `parent` with the most picks, if it has `least` of them; or else HEAP_NONE. */
static uint32_t heaviest_child(struct heap *heap, GHashTable *counts, uint32_t parent,
                               unsigned least)
{
    uint32_t heaviest = HEAP_NONE;
    GHashTableIter each;
    void *key, *value;
    g_hash_table_iter_init(&each, counts);
    while (g_hash_table_iter_next(&each, &key, &value)) {
        uint32_t route = GPOINTER_TO_UINT(key), count = GPOINTER_TO_UINT(value);
        if ((count > least || (count == least && route < heaviest)) &&
            heap_route_parent(heap, route) == parent) {
            heaviest = route;
            least = count;
        }
    }
    return heaviest;
}

/* The same by exact sizes. */
static uint32_t child_that_reaches(struct heap *heap, uint32_t parent, uint64_t least_bytes)
{
    uint32_t heaviest = HEAP_NONE;
    for (uint32_t route = parent + 1; route < heap->route_count; route++) {
        if (heap_route_parent(heap, route) == parent &&
            heap_route_reached_bytes(heap, route) > least_bytes) {
            heaviest = route;
            least_bytes = heap_route_reached_bytes(heap, route);
        }
    }
    return heaviest;
}

struct heap_path *heap_weight_below(struct heap *heap, uint32_t route)
{
    g_autoptr(GHashTable) counts = count_picks(heap, route);
    unsigned picks = GPOINTER_TO_UINT(g_hash_table_lookup(counts, GUINT_TO_POINTER(route)));
    unsigned least = MAX((unsigned)(LEAST_SHARE * picks) + 1, LEAST_PICKS);
    struct heap_path *path = heap_path_new();
    double all_bytes = picks < ENOUGH_PICKS ? (double)heap_route_reached_bytes(heap, route) : 0;

    while (route != HEAP_NONE) {
        struct heap_route found = heap_route(heap, route);
        struct heap_step step = heap_step_of_route(heap, route, &found);
        g_array_append_val(path->steps, step);
        route = picks < ENOUGH_PICKS
                    ? child_that_reaches(heap, route, (uint64_t)(LEAST_SHARE * all_bytes))
                    : heaviest_child(heap, counts, route, least);
    }
    g_array_set_size(path->steps, heap_length_without_plumbing(heap, path));
    return path;
}
