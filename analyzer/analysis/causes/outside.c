#include "analyzer/analysis/causes/outside.h"

#include <math.h>

#define MOST_EXAMINED 100000

struct route_tally {
    double count, bytes;
};

static double size_of(struct walker *walker, const struct outside_owner *owner, uint32_t node)
{
    if (owner->size_path)
        return walker_number(walker, node, owner->size_path);
    return owner->size_is_its_own ? (double)heap_bytes(walker_heap(walker), node) : NAN;
}

static void add_type(struct walker *walker, const struct outside_owner *owner, uint32_t type,
                     GHashTable *tallies, struct outside_amount *amount)
{
    struct heap *heap = walker_heap(walker);
    const struct heap_type_totals *all = &heap->totals[type];
    uint64_t examined = MIN(all->live.count, MOST_EXAMINED);
    double weight = (double)heap_weighted_count(heap, type, all->live.count) / (double)examined;

    for (uint64_t i = 0; i < examined; i++) {
        uint32_t node =
            heap_instance(heap, all->first_instance + (uint32_t)(i * all->live.count / examined));
        if (state_hold(heap_state(heap, node)) == HOLD_WEAK ||
            !walker_walk(walker, NULL, owner->where, (struct walk_spot){ node, HEAP_NONE }, NULL))
            continue;
        void *route = GUINT_TO_POINTER(heap_route_of(heap, node));
        struct route_tally *tally = g_hash_table_lookup(tallies, route);
        if (!tally)
            g_hash_table_insert(tallies, route, tally = g_new0(struct route_tally, 1));
        double bytes = weight * size_of(walker, owner, node);
        tally->count += weight;
        tally->bytes += bytes;
        amount->count += weight;
        amount->bytes += bytes;
        if (GPOINTER_TO_UINT(route) == amount->route ||
            (isnan(bytes) ? tally->count > amount->route_count
                          : tally->bytes > amount->route_bytes)) {
            amount->route = GPOINTER_TO_UINT(route);
            amount->route_count = tally->count;
            amount->route_bytes = tally->bytes;
        }
    }
}

struct outside_amount heap_outside_amount(struct walker *walker, const struct outside_owner *owner)
{
    struct heap *heap = walker_heap(walker);
    g_autoptr(GHashTable) tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct outside_amount amount = { .bytes =
                                         owner->size_path || owner->size_is_its_own ? 0 : NAN };

    for (uint32_t type = 0; type < heap->type_count; type++) {
        if (heap->totals[type].live.count > 0 &&
            names_match(owner->types, heap_type_title(&heap->types[type])))
            add_type(walker, owner, type, tallies, &amount);
    }
    return amount;
}

struct heap_holding *holding_of_outside(struct walker *walker, const struct outside_amount *amount)
{
    g_autoptr(HeapPath) path =
        amount->route ? heap_path_of_route(walker_heap(walker), amount->route) : NULL;
    if (!path || path->steps->len == 0)
        return NULL;
    unsigned entry = path->steps->len - 1;
    while (entry > 0 &&
           (double)heap_path_step(path, entry - 1)->count >= fmax(2, amount->route_count / 2))
        entry--;
    return holding_explain(walker, path, heap_path_step(path, entry)->route, amount->route_count,
                           amount->route_bytes);
}
