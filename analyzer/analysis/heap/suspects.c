#include "analyzer/analysis/heap/suspects.h"

#include "analyzer/analysis/heap/crowds.h"
#include "analyzer/analysis/heap/weight.h"
#include "analyzer/base/order.h"
#include "analyzer/store/shared.h"

/* How a route stands to the items of the crowd in hand. */
enum standing { OUTSIDE, ABOVE_ITEMS, AMONG_ITEMS, ITEMS };

static void add_part(GArray *parts, uint32_t route)
{
    g_array_append_vals(parts, &(struct pile_part){ .route = route }, 1);
}

/* The routes from the container up to the pile's top, on which only a list's head is an item. */
static void mark_way_in(struct heap *heap, const struct heap_crowd *crowd, uint8_t *standings)
{
    uint32_t route = heap_route_of(heap, crowd->container);
    uint32_t top = heap_route_of(heap, crowd->pile.top);
    /* A library's type may stand for anything elsewhere in the pile, as a string does. */
    bool is_telling = !heap->types[heap_route_type(heap, crowd->item_route)].library;

    standings[route] = crowd->pile.branches ? OUTSIDE : ABOVE_ITEMS;
    while (is_telling && !crowd->is_one_array && route > top && route != HEAP_NONE) {
        route = heap_route_parent(heap, route);
        if (route != HEAP_NONE)
            standings[route] = ABOVE_ITEMS;
    }
}

/* Lists the routes of the items: the outermost objects of their type in the pile, and the further
 * members of a list of them. A table's entries come by several routes, and a list by both ends. */
static GArray *find_item_routes(struct heap *heap, const struct heap_crowd *crowd)
{
    GArray *parts = g_array_new(false, false, sizeof(struct pile_part));
    g_autofree uint8_t *standings = g_new0(uint8_t, heap->route_count);
    uint32_t family = heap->families[heap_route_type(heap, crowd->item_route)];
    uint32_t container = heap_route_of(heap, crowd->container);

    add_part(parts, crowd->item_route);
    if (crowd->is_one_array)
        return parts;
    mark_way_in(heap, crowd, standings);
    for (uint32_t route = MAX(heap_route_of(heap, crowd->pile.top), 1); route < heap->route_count;
         route++) {
        uint32_t parent = heap_route_parent(heap, route);
        enum standing above = parent == HEAP_NONE ? OUTSIDE : standings[parent];
        if (parent == container && crowd->pile.branches &&
            g_hash_table_contains(crowd->pile.branches, GUINT_TO_POINTER(route)))
            above = ABOVE_ITEMS;
        if (route == container && crowd->container_is_item)
            above = ABOVE_ITEMS;
        else if (above == OUTSIDE || standings[route] || heap_route_hold(heap, route) >= HOLD_SOFT)
            continue;

        bool is_alike = heap->families[heap_route_type(heap, route)] == family;
        bool goes_on = crowd->container_is_item && heap_route_in_cycle(heap, route);
        if (route == crowd->item_route || (is_alike && (above == ABOVE_ITEMS || goes_on))) {
            standings[route] = ITEMS;
            if (route != crowd->item_route)
                add_part(parts, route);
        } else if (above == ABOVE_ITEMS || goes_on) {
            standings[route] = above == ABOVE_ITEMS ? ABOVE_ITEMS : AMONG_ITEMS;
        }
    }
    return parts;
}

/* How many differently named children of the container lead to these routes. */
static unsigned count_ways_in(struct heap *heap, const struct heap_crowd *crowd,
                              const struct pile_part *parts, size_t count)
{
    g_autoptr(GHashTable) labels = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; crowd->pile.branches && i < count; i++) {
        uint32_t route = parts[i].count ? parts[i].route : HEAP_NONE;
        while (route && route != HEAP_NONE &&
               !g_hash_table_contains(crowd->pile.branches, GUINT_TO_POINTER(route)))
            route = heap_route_parent(heap, route);
        if (route && route != HEAP_NONE)
            g_hash_table_add(labels, GUINT_TO_POINTER(heap_route(heap, route).label));
    }
    return MAX(g_hash_table_size(labels), 1);
}

static struct suspect_items add_up_items(struct heap *heap, const struct pile_part *parts,
                                         size_t count)
{
    struct suspect_items items = { .type = heap_route_type(heap, parts[0].route),
                                   .route = parts[0].route,
                                   .example = parts[0].largest };
    for (size_t i = 0; i < count; i++) {
        items.count += parts[i].count;
        items.bytes += parts[i].retained_bytes;
    }
    items.count = heap_weighted_count(heap, items.type, items.count);
    return items;
}

/* Gives the steps above the pile the figures of the very objects that lead to it. */
static void narrow_upper_steps(struct heap *heap, struct heap_path *path, unsigned count,
                               uint32_t top)
{
    g_autoptr(HeapPath) own = heap_path_to_node(heap, top);
    for (unsigned i = 0; i < count; i++) {
        struct heap_step *step = heap_path_step(path, i);
        for (unsigned j = 0; j < own->steps->len; j++) {
            if (heap_path_step(own, j)->route == step->route)
                *step = *heap_path_step(own, j);
        }
    }
}

/* The position of the first step that is in the pile. */
static unsigned find_first_own_step(struct heap *heap, const struct heap_pile *pile,
                                    const struct heap_path *path)
{
    uint32_t top = heap_route_of(heap, pile->top);
    for (unsigned i = 0; i < path->steps->len; i++) {
        if (heap_path_step(path, i)->route == top)
            return MIN(i + (pile->branches != NULL), path->steps->len - 1);
    }
    return top == 0 || path->steps->len == 0 ? 0 : path->steps->len - 1;
}

static size_t find_or_add_part(GArray *parts, uint32_t route)
{
    for (guint i = 0; i < parts->len; i++) {
        if (g_array_index(parts, struct pile_part, i).route == route)
            return i;
    }
    add_part(parts, route);
    return parts->len - 1;
}

static struct heap_suspect describe(struct heap *heap, const struct heap_crowd *crowd)
{
    const struct heap_pile *pile = &crowd->pile;
    struct heap_path *path = heap_path_of_route(heap, crowd->item_route);
    unsigned first_own = find_first_own_step(heap, pile, path), length = path->steps->len;
    g_autoptr(GArray) list = find_item_routes(heap, crowd);
    size_t item_routes = list->len;

    for (unsigned i = first_own; i < length; i++)
        find_or_add_part(list, heap_path_step(path, i)->route);
    struct pile_part *parts = (struct pile_part *)list->data;
    heap_pile_measure_parts(heap, pile, parts, list->len);

    struct heap_suspect suspect = {
        .holder = pile->holder,
        .path = path,
        .first_own_step = first_own,
        .items = add_up_items(heap, parts, item_routes),
        .weight = heap_weight_below(heap, crowd->item_route),
        .ways_in = count_ways_in(heap, crowd, parts, item_routes),
        .reached_bytes = pile->bytes,
        .retained_bytes = pile->retained_bytes,
    };
    /* The head of a list retains the members that come by another route. */
    suspect.items.bytes = MIN(suspect.items.bytes, pile->bytes);

    narrow_upper_steps(heap, path, first_own, pile->top);
    for (unsigned i = first_own; i < length; i++) {
        struct heap_step *step = heap_path_step(path, i);
        struct pile_part part = parts[find_or_add_part(list, step->route)];
        bool is_last = i + 1 == length;
        step->node = part.largest;
        step->count =
            is_last ? suspect.items.count : heap_weighted_count(heap, step->type, part.count);
        step->retained_bytes = is_last ? suspect.items.bytes : part.retained_bytes;
        step->leads_only = false;
        step->has_more =
            !is_last &&
            suspect.items.count > heap_weighted_count(heap, suspect.items.type, parts[0].count);
    }
    return suspect;
}

static void clear_suspect(void *pointer)
{
    struct heap_suspect *suspect = pointer;
    heap_path_free(suspect->path);
    heap_path_free(suspect->weight);
}

static int largest_first(const void *a, const void *b)
{
    const struct heap_suspect *left = a, *right = b;
    int order = COMPARE_DESCENDING(heap_suspect_bytes(left), heap_suspect_bytes(right));
    return order ? order : COMPARE_ASCENDING(left->items.route, right->items.route);
}

static void *find_suspects(const void *context, GError **error)
{
    struct heap *heap = (struct heap *)context;
    g_autoptr(GArray) suspects = g_array_new(false, false, sizeof(struct heap_suspect));
    g_autoptr(GPtrArray) crowds = heap_crowds(heap);
    g_autofree struct heap_pile **piles = g_new(struct heap_pile *, crowds->len);

    g_array_set_clear_func(suspects, clear_suspect);
    for (guint i = 0; i < crowds->len; i++)
        piles[i] = &((struct heap_crowd *)crowds->pdata[i])->pile;
    heap_piles_measure(heap, piles, crowds->len);

    /* The sample knew only how many items there are on a route, over all their holders. */
    for (guint i = 0; i < crowds->len; i++) {
        const struct heap_crowd *crowd = crowds->pdata[i];
        struct heap_suspect suspect = describe(heap, crowd);
        bool is_large =
            (double)suspect.reached_bytes >= 0.9 * CROWD_LARGE_SHARE * (double)heap->live.bytes;
        uint64_t least_items = crowd->is_one_array ? 1
                               : is_large          ? CROWD_LEAST_LARGE_ITEMS
                                                   : CROWD_LEAST_ITEMS;
        if (suspect.path->steps->len && suspect.items.count >= least_items)
            g_array_append_val(suspects, suspect);
        else
            clear_suspect(&suspect);
    }
    g_array_sort(suspects, largest_first);
    return heap_check(heap, error) ? g_steal_pointer(&suspects) : NULL;
}

GArray *heap_suspects(struct heap *heap)
{
    GArray *found =
        (GArray *)store_shared(heap->store, find_suspects, (GDestroyNotify)g_array_unref,
                               (struct shared_key){ { heap->id } }, heap, NULL);
    return found ? g_array_ref(found) : g_array_new(false, false, sizeof(struct heap_suspect));
}
