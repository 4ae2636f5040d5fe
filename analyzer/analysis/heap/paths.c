#include "analyzer/analysis/heap/paths.h"

#include <math.h>

#include "analyzer/analysis/heap/objects.h"
#include "analyzer/analysis/heap/ranking.h"
#include "analyzer/base/order.h"

#define LOOK_BACK 16 /* steps, for the one that a cycle has come round to */

/* Bounds on the search for other paths to one object. */
#define MAX_OTHER_PATHS 4
#define MAX_CANDIDATES 24
#define MAX_REFERRERS 128 /* of each object on the best path */
#define MAX_JUNCTIONS 32

struct heap_path *heap_path_new(void)
{
    struct heap_path *path = g_new(struct heap_path, 1);
    *path = (struct heap_path){ .steps = g_array_new(false, false, sizeof(struct heap_step)),
                                .share = NAN };
    return path;
}

void heap_path_free(struct heap_path *path)
{
    if (path)
        g_array_unref(path->steps);
    g_free(path);
}

static void reverse_steps(struct heap_path *path)
{
    for (unsigned low = 0, high = path->steps->len; low + 1 < high; low++, high--) {
        struct heap_step step = *heap_path_step(path, low);
        *heap_path_step(path, low) = *heap_path_step(path, high - 1);
        *heap_path_step(path, high - 1) = step;
    }
}

static void find_hold(const struct heap *heap, struct heap_path *path)
{
    path->hold = HOLD_STRONG;
    for (unsigned i = 0; i < path->steps->len; i++)
        path->hold =
            MAX(path->hold, heap_link_hold(heap_label(heap, heap_path_step(path, i)->label)->link));
}

/* The step, among the latest, that a node on this route belongs to. The first step is the object
 * asked about, and takes in only the list that it ends. */
static struct heap_step *step_to_join(struct heap_path *path, uint32_t route)
{
    unsigned length = path->steps->len;
    for (unsigned back = 1; back <= MIN(length, LOOK_BACK); back++)
        if (heap_path_step(path, length - back)->route == route && (back == 1 || back < length))
            return heap_path_step(path, length - back);
    return NULL;
}

/* The best path to a node, or NULL if that passes through `avoided`. Each step's node is the first
 * of those folded into it. */
static struct heap_path *climb(struct heap *heap, uint32_t node, uint32_t avoided)
{
    g_autoptr(HeapPath) path = heap_path_new();
    for (uint32_t left = heap->reachable_end; node != HEAP_ROOT; node = heap_parent(heap, node)) {
        if (left-- == 0)
            heap_note_damage(heap, "paths");
        if (node == avoided)
            return NULL;
        uint32_t route = heap_route_of(heap, node);
        struct heap_step *step = step_to_join(path, route);
        if (step) {
            /* For now, the node below the first; its label is the one that repeats. */
            step->repeat_label = step->node;
            step->node = node;
            step->count++;
        } else {
            struct heap_step alone = {
                .repeat_label = HEAP_NONE, .route = route, .node = node, .count = 1
            };
            g_array_append_val(path->steps, alone);
        }
    }

    reverse_steps(path);
    for (unsigned i = 0; i < path->steps->len; i++) {
        struct heap_step *step = heap_path_step(path, i);
        uint32_t second = step->repeat_label;
        step->type = heap_type_of(heap, step->node);
        step->label = heap_label_between(heap, heap_parent(heap, step->node), step->node);
        step->retained_bytes = heap_retained_bytes(heap, step->node);
        if (second != HEAP_NONE)
            step->repeat_label = heap_label_between(heap, heap_parent(heap, second), second);
    }
    find_hold(heap, path);
    return g_steal_pointer(&path);
}

static void end_at(struct heap_path *path, uint32_t node)
{
    if (path->steps->len)
        heap_path_step(path, path->steps->len - 1)->node = node;
}

struct heap_path *heap_path_to_node(struct heap *heap, uint32_t node)
{
    struct heap_path *path = climb(heap, node, HEAP_NONE);
    end_at(path, node);
    return path;
}

struct heap_step heap_step_of_route(struct heap *heap, uint32_t number,
                                    const struct heap_route *route)
{
    return (struct heap_step){
        .type = route->type,
        .label = route->label,
        .repeat_label = route->repeat_label,
        .route = number,
        .node = route->example,
        .count = heap_weighted_count(heap, route->type, route->amount.count),
        .retained_bytes = route->retained_bytes,
    };
}

/* A route's retained size adds up what its objects retain one by one, and so misses what several of
 * them hold together. A group would then seem smaller than the step below it. */
static void raise_groups(struct heap *heap, struct heap_path *path)
{
    uint64_t below = 0;
    for (unsigned i = path->steps->len; i-- > 0;) {
        struct heap_step *step = heap_path_step(path, i);
        if (step->count > 1 && step->retained_bytes < below) {
            step->retained_bytes = MAX(heap_route_reached_bytes(heap, step->route), below);
            step->leads_only = true;
        }
        below = MAX(below, step->retained_bytes);
    }
}

struct heap_path *heap_path_of_route(struct heap *heap, uint32_t number)
{
    struct heap_route route = heap_route(heap, number);
    if (route.elided) {
        struct heap_path *path = heap_path_to_node(heap, route.example);
        struct heap_step all = heap_step_of_route(heap, number, &route);
        if (path->steps->len) {
            all.label = heap_path_step(path, path->steps->len - 1)->label;
            *heap_path_step(path, path->steps->len - 1) = all;
        }
        path->example_only = true;
        return path;
    }

    struct heap_path *path = heap_path_new();
    path->hold = route.hold;
    for (; number != 0; number = route.parent, route = heap_route(heap, number)) {
        struct heap_step step = heap_step_of_route(heap, number, &route);
        g_array_append_val(path->steps, step);
    }
    reverse_steps(path);
    raise_groups(heap, path);
    return path;
}

static void add_merged_paths(struct heap *heap, const struct heap_selection *selection,
                             uint64_t limit, uint64_t *total, GPtrArray *paths)
{
    struct ranking ranking = ranking_new(limit);
    uint64_t all_bytes = 0;
    for (uint32_t route = 1; route < heap->route_count; route++) {
        if (!selection->has_type[heap_route_type(heap, route)])
            continue;
        uint64_t bytes = heap_route(heap, route).own_bytes;
        ranking_offer(&ranking, route, bytes);
        all_bytes += bytes;
    }
    g_autoptr(GArray) routes = ranking_finish(&ranking, total);
    for (unsigned i = 0; i < routes->len; i++) {
        uint32_t route = g_array_index(routes, uint32_t, i);
        struct heap_path *path = heap_path_of_route(heap, route);
        path->share = (double)heap_route(heap, route).own_bytes / (double)all_bytes;
        g_ptr_array_add(paths, path);
    }
}

struct detours {
    struct heap *heap;
    struct heap_path *best;
    GPtrArray *found;
    unsigned tries_left;
};

/* Adds the paths that come from elsewhere to `junction`, and go on as the best does after its step
 * `position`. Referrers on one route would give paths of one shape, so only the first is taken. */
static void add_detours(struct detours *detours, uint32_t junction, unsigned position)
{
    struct heap *heap = detours->heap;
    struct heap_step arrival = *heap_path_step(detours->best, position);
    if (junction != arrival.node)
        arrival = (struct heap_step){ .type = arrival.type,
                                      .repeat_label = HEAP_NONE,
                                      .route = arrival.route,
                                      .node = junction,
                                      .count = 1,
                                      .retained_bytes = heap_retained_bytes(heap, junction) };
    uint32_t parent = heap_parent(heap, junction);
    uint32_t usual_label = heap_label_between(heap, parent, junction);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    if (parent != HEAP_ROOT)
        g_hash_table_add(seen, GUINT_TO_POINTER(heap_route_of(heap, parent)));

    struct heap_range in = heap_edges_to(heap, junction);
    uint64_t stride = (in.end - in.first) / MAX_REFERRERS + 1;
    for (uint64_t i = in.first; i < in.end && detours->tries_left; i += stride) {
        uint32_t edge = heap_incoming_edge(heap, i), source = heap_edge_source(heap, edge);
        arrival.label = heap_edge_label(heap, edge);
        if (source >= heap->reachable_end || (source == parent && arrival.label == usual_label) ||
            (source >= junction && source < heap_retained_end(heap, junction)) ||
            !g_hash_table_add(seen, source == HEAP_ROOT
                                        ? (void *)heap_label(heap, arrival.label)
                                        : GUINT_TO_POINTER(heap_route_of(heap, source))))
            continue;
        detours->tries_left--;
        struct heap_path *path = climb(heap, source, junction);
        if (!path)
            continue;
        g_array_append_val(path->steps, arrival);
        g_array_append_vals(path->steps, heap_path_step(detours->best, position + 1),
                            detours->best->steps->len - position - 1);
        find_hold(heap, path);
        g_ptr_array_add(detours->found, path);
    }
}

static unsigned count_shared_steps(const struct heap_path *a, const struct heap_path *b)
{
    unsigned shared = 0;
    while (shared < MIN(a->steps->len, b->steps->len) &&
           heap_path_step(a, shared)->node == heap_path_step(b, shared)->node &&
           heap_path_step(a, shared)->label == heap_path_step(b, shared)->label)
        shared++;
    return shared;
}

/* The firmest first; then those that leave the best path earliest; then the shortest. */
static int compare_detours(const void *a, const void *b, void *best)
{
    const struct heap_path *left = *(struct heap_path *const *)a;
    const struct heap_path *right = *(struct heap_path *const *)b;
    if (left->hold != right->hold)
        return COMPARE_ASCENDING(left->hold, right->hold);
    int order = COMPARE_DESCENDING(count_shared_steps(right, best), count_shared_steps(left, best));
    return order ? order : COMPARE_ASCENDING(left->steps->len, right->steps->len);
}

static void add_paths_to_node(struct heap *heap, uint32_t node, GPtrArray *paths)
{
    struct heap_path *best = climb(heap, node, HEAP_NONE);
    struct detours detours = { heap, best, paths, MAX_CANDIDATES };
    unsigned length = best->steps->len;
    if (length && heap_path_step(best, length - 1)->node != node)
        add_detours(&detours, node, length - 1);
    for (unsigned back = 1; back <= MIN(length, MAX_JUNCTIONS); back++)
        add_detours(&detours, heap_path_step(best, length - back)->node, length - back);

    g_ptr_array_sort_with_data(paths, compare_detours, best);
    g_ptr_array_set_size(paths, MIN(paths->len, MAX_OTHER_PATHS));
    g_ptr_array_insert(paths, 0, best);
    for (unsigned i = 0; i < paths->len; i++)
        end_at(paths->pdata[i], node);
}

GPtrArray *heap_paths(struct heap *heap, const struct heap_selection *selection, uint64_t limit,
                      uint64_t *total)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func((GDestroyNotify)heap_path_free);
    if (selection->node == HEAP_NONE) {
        add_merged_paths(heap, selection, limit, total, paths);
        return paths;
    }
    if (selection->node < heap->reachable_end)
        add_paths_to_node(heap, selection->node, paths);
    if (total)
        *total = paths->len;
    g_ptr_array_set_size(paths, MIN(paths->len, limit));
    return paths;
}

/* The route of the object that has the list. Where a type says too little for paths to fold at
 * once, the first member has a route of its own. */
static uint32_t owner_of_list(struct heap *heap, uint32_t list)
{
    uint32_t above = heap_route_parent(heap, list);
    bool is_member = above && above != HEAP_NONE &&
                     heap_route(heap, list).label == heap_route(heap, list).repeat_label &&
                     heap_route_type(heap, above) == heap_route_type(heap, list);
    return is_member ? heap_route_parent(heap, above) : above;
}

bool heap_routes_are_one_list(struct heap *heap, uint32_t one, uint32_t other)
{
    struct heap_route a = heap_route(heap, one), b = heap_route(heap, other);
    return a.repeat_label != HEAP_NONE && b.repeat_label != HEAP_NONE &&
           a.repeat_label != b.repeat_label && heap->families[a.type] == heap->families[b.type] &&
           owner_of_list(heap, one) == owner_of_list(heap, other);
}
