#include "analyzer/analysis/causes/trail.h"

#include "analyzer/analysis/heap/objects.h"

#define TYPICAL_OBJECTS 5
#define LONGEST_SCAN 4096 /* of references or of neighbours, for an object on some route */
#define LONGEST_CLIMB 64

/* One of the node's own children on the step's route, or else the step's example. */
static uint32_t child_on(struct heap *heap, uint32_t node, const struct heap_step *step)
{
    struct heap_range edges = heap_edges_from(heap, node);
    for (uint32_t edge = edges.first; edge < edges.end && edge - edges.first < LONGEST_SCAN;
         edge++) {
        uint32_t target = heap_edge_target(heap, edge);
        if (heap_route_of(heap, target) == step->route)
            return target;
    }
    return step->node;
}

struct item_trail trail_through(struct heap *heap, uint32_t item, uint32_t entry_route,
                                const struct heap_path *weight)
{
    struct item_trail trail = { .path = heap_path_to_node(heap, item) };
    trail.item = trail.entry = MAX(trail.path->steps->len, 1) - 1;
    for (unsigned i = 0; i < trail.path->steps->len; i++) {
        if (trail_step(&trail, i)->route == entry_route)
            trail.entry = MIN(trail.entry, i);
    }
    for (unsigned i = 1; trail.path->steps->len && i < weight->steps->len; i++) {
        struct heap_step step = *heap_path_step(weight, i);
        step.node = item = child_on(heap, item, &step);
        step.count = 1;
        g_array_append_val(trail.path->steps, step);
    }
    return trail;
}

void trail_clear(struct item_trail *trail)
{
    g_clear_pointer(&trail->path, heap_path_free);
}

/* An object on the route that retains `node` or comes soon after it, or HEAP_NONE. */
static uint32_t find_near(struct heap *heap, uint32_t route, uint32_t node, uint32_t end)
{
    uint32_t above = node;
    for (int left = LONGEST_CLIMB; left > 0 && above != HEAP_ROOT; left--) {
        if (heap_route_of(heap, above) == route)
            return above;
        above = heap_dominator(heap, above);
    }
    for (uint32_t next = node; next < end && next - node < LONGEST_SCAN; next++) {
        if (heap_route_of(heap, next) == route)
            return next;
    }
    return HEAP_NONE;
}

GArray *heap_typical_objects(struct heap *heap, uint32_t example)
{
    GArray *nodes = g_array_new(false, false, sizeof(uint32_t));
    uint32_t route = heap_route_of(heap, example), top = example;
    uint64_t count = heap_route(heap, route).amount.count;

    /* Nodes are numbered by owner, so the others lie among what some owner of this one retains. */
    uint64_t wanted_bytes = heap_route(heap, route).retained_bytes / 2;
    for (int left = LONGEST_CLIMB;
         left > 0 && top != HEAP_ROOT && heap_retained_bytes(heap, top) <= wanted_bytes; left--)
        top = heap_dominator(heap, top);
    uint64_t span = heap_retained_end(heap, top) - top;

    for (uint64_t i = 0; count > 1 && i < TYPICAL_OBJECTS; i++) {
        uint32_t probe = top + (uint32_t)(span * (2 * i + 1) / TYPICAL_OBJECTS / 2);
        uint32_t node = find_near(heap, route, probe, top + (uint32_t)span);
        if (node != HEAP_NONE &&
            (!nodes->len || node != g_array_index(nodes, uint32_t, nodes->len - 1)))
            g_array_append_val(nodes, node);
    }
    if (nodes->len == 0)
        g_array_append_val(nodes, example);
    return nodes;
}

static bool are_alike(struct heap *heap, uint32_t one, uint32_t other)
{
    while (one != other && one && other && one != HEAP_NONE && other != HEAP_NONE) {
        if (heap->families[heap_route_type(heap, one)] !=
                heap->families[heap_route_type(heap, other)] ||
            heap_route(heap, one).label != heap_route(heap, other).label)
            return false;
        one = heap_route_parent(heap, one);
        other = heap_route_parent(heap, other);
    }
    return one == other && one != HEAP_NONE;
}

struct heap_amount heap_alike_amount(struct heap *heap, uint32_t route)
{
    struct heap_amount amount = { 0 };
    uint32_t type = heap_route_type(heap, route);
    for (uint32_t other = 1; other < heap->route_count; other++) {
        if (heap->families[heap_route_type(heap, other)] != heap->families[type] ||
            !are_alike(heap, route, other))
            continue;
        amount.count += heap_weighted_count(heap, type, heap_route(heap, other).amount.count);
        amount.bytes += heap_route_reached_bytes(heap, other);
    }
    return amount;
}
