#include "analyzer/model/heap/routes.h"

#include "analyzer/base/hash.h"

#define LOOK_BACK 64
#define LONGEST_PERIOD 8
/* A route with this many children is taken for a dictionary, whose keys are not told apart. */
#define MAX_NAMED_CHILDREN 1024
#define PREFETCH_DISTANCE 16

struct memo_entry {
    uint32_t parent, label, type;
    uint32_t route; /* 0 if the entry is free */
};

struct router {
    const struct heap_graph *graph;
    GArray *routes;
    struct memo_entry *memo;
    size_t memo_count, memo_mask;
    uint32_t *elided; /* for each type and hold, or 0 */
};

static inline struct route_step *route_at(const struct router *router, uint32_t route)
{
    return &g_array_index(router->routes, struct route_step, route);
}

static inline struct memo_entry *memo_find(const struct router *router, uint32_t parent,
                                           uint32_t label, uint32_t type)
{
    uint64_t hash =
        hash_spread(((uint64_t)parent << 32 | label) + type * UINT64_C(0xc2b2ae3d27d4eb4f));
    for (size_t slot = hash >> 40;; slot++) {
        struct memo_entry *entry = &router->memo[slot & router->memo_mask];
        if (!entry->route ||
            (entry->parent == parent && entry->label == label && entry->type == type))
            return entry;
    }
}

static void memo_add(struct router *router, struct memo_entry entry)
{
    size_t size = router->memo_mask + 1;
    if (++router->memo_count > size / 2) {
        FLAT_AUTO struct memo_entry *old = router->memo;
        router->memo = FLAT_NEW0(struct memo_entry, 2 * size);
        router->memo_mask = 2 * size - 1;
        for (size_t i = 0; i < size; i++)
            if (old[i].route)
                *memo_find(router, old[i].parent, old[i].label, old[i].type) = old[i];
    }
    *memo_find(router, entry.parent, entry.label, entry.type) = entry;
}

/* Whether a type says what its objects are for. If not, only the field's name does. */
static bool is_telling(const struct router *router, uint32_t type)
{
    return router->graph->type_list[type].kind == KIND_OBJECT;
}

/* A prototype is named like its instances, but must not be counted among them. */
static bool are_alike(const struct router *router, const struct route_step *a,
                      const struct route_step *b)
{
    uint32_t prototype = router->graph->details->prototype_label;
    return a->type == b->type &&
           (prototype == LABEL_UNNAMED || (a->label == prototype) == (b->label == prototype));
}

/* A node's `left` and `right` are one step. Two maps of one owner are not, or what the second holds
 * would seem to be in the first. */
static bool same_step(const struct router *router, const struct route_step *a,
                      const struct route_step *b, size_t period)
{
    return are_alike(router, a, b) &&
           (a->label == b->label || (period == 1 && is_telling(router, a->type)));
}

static bool is_own_object(const struct router *router, uint32_t type)
{
    return is_telling(router, type) && !router->graph->type_list[type].library;
}

/* A type that keeps coming back in no fixed order, as in a syntax tree, repeats too. The library's
 * types are on every long path, so they must come back more often, and with none of the program's
 * objects in between. Each function on a path brings a scope, so those must come back most. */
static size_t find_recurrence(const struct router *router, const struct route_step *const *trail,
                              size_t length)
{
    enum heap_kind kind = router->graph->type_list[trail[0]->type].kind;
    bool is_own = is_own_object(router, trail[0]->type);
    unsigned needed = is_own ? 2 : kind == KIND_SCOPE || kind == KIND_CLOSURE ? 12 : 5;
    size_t nearest = 0;
    for (size_t back = 1; back < length; back++) {
        if (!is_own && is_own_object(router, trail[back]->type))
            break;
        if (!are_alike(router, trail[0], trail[back]))
            continue;
        nearest = nearest ? nearest : back;
        if (--needed == 0)
            return nearest;
    }
    return 0;
}

/* `trail` is a new step and then its ancestors. Returns how far back the step that it repeats
 * lies, or 0. A type that merely comes again is no repetition: maps hold other maps. */
static size_t find_repetition(const struct router *router, const struct route_step *const *trail,
                              size_t length)
{
    for (size_t period = 1; period <= LONGEST_PERIOD && 2 * period <= length; period++) {
        size_t same = 0;
        while (same < period && same_step(router, trail[same], trail[same + period], period))
            same++;
        if (same == period)
            return period;
    }

    return find_recurrence(router, trail, length);
}

/* The earlier route that a step leads back to, or 0. */
static uint32_t fold(struct router *router, const struct route_step *step)
{
    const struct route_step *trail[LOOK_BACK] = { step };
    size_t length = 1;
    for (uint32_t route = step->parent; route && length < LOOK_BACK; length++) {
        trail[length] = route_at(router, route);
        if ((trail[length]->flags & ROUTE_HOLD_MASK) != (step->flags & ROUTE_HOLD_MASK))
            break;
        route = trail[length]->parent;
    }
    size_t back = find_repetition(router, trail, length);
    if (!back)
        return 0;

    uint32_t route = step->parent;
    for (; back > 1; back--, route = route_at(router, route)->parent)
        route_at(router, route)->flags |= ROUTE_IN_CYCLE;
    struct route_step *repeated = route_at(router, route);
    repeated->flags |= ROUTE_IN_CYCLE;
    bool by_one_label =
        repeated->repeat_label == HEAP_NONE || repeated->repeat_label == step->label;
    repeated->repeat_label = by_one_label ? step->label : LABEL_ANY;
    return route;
}

static uint32_t add_route(struct router *router, struct route_step step)
{
    route_at(router, step.parent)->child_count++;
    g_array_append_val(router->routes, step);
    return router->routes->len - 1;
}

static uint32_t elided_route(struct router *router, uint32_t type, enum heap_hold hold)
{
    if (!router->elided)
        router->elided = FLAT_NEW0(uint32_t, (size_t)router->graph->type_count * HOLD_COUNT);
    uint32_t *route = &router->elided[(size_t)type * HOLD_COUNT + hold];
    if (!*route)
        *route = add_route(
            router, (struct route_step){ 0, LABEL_ANY, type, HEAP_NONE, hold | ROUTE_ELIDED, 0 });
    return *route;
}

static uint32_t route_for_new_step(struct router *router, uint32_t parent, uint32_t label,
                                   uint32_t type)
{
    const struct route_step *above = route_at(router, parent);
    if (parent && above->child_count >= MAX_NAMED_CHILDREN && label > LABEL_ANY &&
        router->graph->label_list[label].link == LINK_FIELD) {
        label = LABEL_ANY;
        uint32_t known = memo_find(router, parent, label, type)->route;
        if (known)
            return known;
    }
    enum heap_hold hold = MAX(above->flags & ROUTE_HOLD_MASK, router->graph->label_holds[label]);
    if (router->memo_count >= MAX_ROUTES)
        return elided_route(router, type, hold);

    struct route_step step = { parent, label, type, HEAP_NONE, hold, 0 };
    uint32_t route = fold(router, &step);
    if (!route)
        route = add_route(router, step);
    memo_add(router, (struct memo_entry){ parent, label, type, route });
    return route;
}

GArray *heap_routes_find(const struct heap_graph *graph, struct heap_reach *reach)
{
    struct router router = {
        .graph = graph,
        .routes = g_array_new(false, false, sizeof(struct route_step)),
        .memo = FLAT_NEW0(struct memo_entry, 1024),
        .memo_mask = 1023,
    };
    struct route_step root = { .repeat_label = HEAP_NONE };
    g_array_append_val(router.routes, root);

    uint32_t *routes = reach->labels;
    routes[0] = 0;
    for (uint32_t i = 1; i < reach->count; i++) {
        if (i + PREFETCH_DISTANCE < reach->count)
            flat_prefetch(&graph->types[reach->nodes[i + PREFETCH_DISTANCE]]);
        uint32_t parent = routes[reach->parents[i]], label = reach->labels[i];
        uint32_t type = graph->types[reach->nodes[i]];
        uint32_t route = memo_find(&router, parent, label, type)->route;
        routes[i] = G_LIKELY(route) ? route : route_for_new_step(&router, parent, label, type);
    }
    flat_free(router.memo);
    flat_free(router.elided);
    return router.routes;
}
