#include "analyzer/analysis/heap/samples.h"

#include "analyzer/store/heap/picks.h"

/* Every so many nodes of a list remember its entry, so that no list is climbed twice. */
#define WAYPOINT_SPACING 61

struct sampler {
    struct heap *heap;
    GPtrArray *nodes;
    GHashTable *by_node;
    GHashTable *waypoints;
    GArray *trail;
};

static bool is_in_cycle(struct heap *heap, uint32_t node)
{
    return heap_route_in_cycle(heap, heap_route_of(heap, node));
}

/* A list's first member mostly retains the others, and then lies on their paths. */
static uint32_t skip_to_first_member(struct heap *heap, uint32_t node, uint32_t route)
{
    uint32_t first = heap_route(heap, route).example;
    return first < node && node < heap_retained_end(heap, first) ? first : node;
}

/* Returns the member through which the best path to `node` enters its list or cycle. */
static uint32_t find_entry(struct sampler *sampler, uint32_t node)
{
    struct heap *heap = sampler->heap;
    g_autoptr(GPtrArray) passed = g_ptr_array_new();
    uint32_t cycle_route = HEAP_NONE, entry = node;
    for (uint32_t left = heap->reachable_end; node != HEAP_ROOT; node = heap_parent(heap, node)) {
        uint32_t route = heap_route_of(heap, node);
        if (route != cycle_route && !heap_route_in_cycle(heap, route))
            break;
        if (route != cycle_route)
            node = skip_to_first_member(heap, node, route);
        cycle_route = route;
        entry = node;
        if (left-- == 0)
            heap_note_damage(heap, "paths");
        if (node % WAYPOINT_SPACING != 0)
            continue;
        void *known;
        if (g_hash_table_lookup_extended(sampler->waypoints, GUINT_TO_POINTER(node), NULL,
                                         &known)) {
            entry = GPOINTER_TO_UINT(known);
            break;
        }
        g_ptr_array_add(passed, GUINT_TO_POINTER(node));
    }
    for (unsigned i = 0; i < passed->len; i++)
        g_hash_table_insert(sampler->waypoints, passed->pdata[i], GUINT_TO_POINTER(entry));
    return entry;
}

/* A node on the way up from a sample. `entry` is as in struct sampled_node. */
struct trail_step {
    uint32_t node, entry;
};

static struct sampled_node *add_node(struct sampler *sampler, struct trail_step step,
                                     struct sampled_node *parent)
{
    uint32_t node = step.node;
    struct sampled_node *added = g_new(struct sampled_node, 1);
    uint32_t route = heap_route_of(sampler->heap, node);
    *added = (struct sampled_node){
        .node = node,
        .entry = step.entry,
        .route = route,
        .type = heap_route_type(sampler->heap, route),
        .in_cycle = heap_route_in_cycle(sampler->heap, route),
        .parent = parent,
        .next_sibling = parent ? parent->first_child : NULL,
    };
    if (parent)
        parent->first_child = added;
    g_ptr_array_add(sampler->nodes, added);
    g_hash_table_insert(sampler->by_node, GUINT_TO_POINTER(node), added);
    return added;
}

static void add_sample(struct sampler *sampler, uint32_t node)
{
    struct heap *heap = sampler->heap;
    struct sampled_node *at;
    g_array_set_size(sampler->trail, 0);
    while (!(at = g_hash_table_lookup(sampler->by_node, GUINT_TO_POINTER(node)))) {
        uint32_t entry = is_in_cycle(heap, node) ? find_entry(sampler, node) : node;
        struct trail_step step = { node, entry };
        if (g_array_append_val(sampler->trail, step)->len > heap->reachable_end)
            heap_note_damage(heap, "paths");
        bool is_retained = entry < node && node < heap_retained_end(heap, entry);
        node = is_retained ? entry : heap_parent(heap, entry);
    }
    for (unsigned i = sampler->trail->len; i-- > 0;)
        at = add_node(sampler, g_array_index(sampler->trail, struct trail_step, i), at);
    at->own_samples++;
}

GPtrArray *heap_sample_paths(struct heap *heap)
{
    g_autoptr(GHashTable) by_node = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) waypoints = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) trail = g_array_new(false, false, sizeof(struct trail_step));
    struct sampler sampler = { heap, g_ptr_array_new_with_free_func(g_free), by_node, waypoints,
                               trail };
    add_node(&sampler, (struct trail_step){ HEAP_ROOT, HEAP_ROOT }, NULL);

    for (uint32_t position = 0; position < HEAP_PICKS; position++) {
        if (heap_route_hold(heap, heap_pick_route(heap, position)) < HOLD_SOFT)
            add_sample(&sampler, heap_pick(heap, position));
    }

    for (unsigned i = sampler.nodes->len; i-- > 0;) {
        struct sampled_node *sampled = sampler.nodes->pdata[i];
        sampled->samples += sampled->own_samples;
        if (sampled->parent)
            sampled->parent->samples += sampled->samples;
    }
    return sampler.nodes;
}
