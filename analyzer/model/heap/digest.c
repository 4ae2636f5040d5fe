/* The steps run two at a time, and each array is freed after its last use: that order is what
 * keeps the peak below 80 bytes an object. */
#include "analyzer/model/heap/digest.h"

#include "analyzer/base/parallel.h"
#include "analyzer/base/progress.h"
#include "analyzer/model/heap/edge_columns.h"
#include "analyzer/model/heap/routes.h"
#include "analyzer/model/heap/totals.h"
#include "analyzer/model/heap/waste.h"

/* Below this many nodes, a second thread costs more than it saves. */
#define SMALL_HEAP_NODES 20000

struct work {
    struct heap_digest *digest;
    struct heap_builder *builder;
    const struct column_sink *sink;
    struct heap_graph graph;
    struct heap_reach reach;
    struct dominator_tree tree;
    GArray *routes;
    uint32_t content_groups;

    /* In the final order. */
    uint32_t *node_routes, *spare;
    uint8_t *states;
    uint64_t *bytes_before;
};

typedef bool step_function(struct work *work, GError **error);

struct pair {
    struct work *work;
    step_function *steps[2];
};

static bool run_step(size_t index, void *context, GError **error)
{
    const struct pair *pair = context;
    return pair->steps[index](pair->work, error);
}

static bool run_both(struct work *work, step_function *one, step_function *other, GError **error)
{
    if (work->graph.node_count < SMALL_HEAP_NODES)
        return one(work, error) && other(work, error);
    return parallel_for(2, run_step, &(struct pair){ work, { one, other } }, error);
}

static bool find_holds(struct work *work, GError **error G_GNUC_UNUSED)
{
    heap_reach_find(&work->reach, &work->graph);
    return true;
}

static bool write_ids(struct work *work, GError **error)
{
    FLAT_AUTO uint64_t *ids = g_steal_pointer(&work->graph.sorted_ids);
    return sink_write(work->sink, ID_VALUE, ids, work->graph.id_count, error);
}

static bool find_dominators(struct work *work, GError **error G_GNUC_UNUSED)
{
    dominator_tree_build(&work->tree, &work->graph);
    return true;
}

static bool find_routes_and_copies(struct work *work, GError **error G_GNUC_UNUSED)
{
    work->content_groups = heap_waste_group_contents(work->builder, &work->graph);
    work->routes = heap_routes_find(&work->graph, &work->reach);
    return true;
}

static bool write_nodes(struct work *work, enum heap_column column, const void *values,
                        GError **error)
{
    return sink_write(work->sink, column, values, work->graph.node_count, error);
}

static void place_paths(void *context, size_t first, size_t end)
{
    const struct work *work = context;
    const struct heap_reach reach = work->reach;
    for (size_t i = first; i < end; i++) {
        work->spare[reach.nodes[i]] = reach.nodes[reach.parents[i]];
        work->node_routes[reach.nodes[i]] = reach.labels[i];
    }
}

static bool write_paths(struct work *work, GError **error)
{
    struct heap_reach *reach = &work->reach;
    work->spare = FLAT_NEW0(uint32_t, work->graph.node_count);
    work->node_routes = FLAT_NEW0(uint32_t, work->graph.node_count);
    flat_gather(reach->nodes, work->tree.positions, reach->nodes, reach->count);
    flat_for_ranges(reach->count, place_paths, work);
    heap_reach_clear(reach);
    return write_nodes(work, NODE_PARENT, work->spare, error) &&
           write_nodes(work, NODE_ROUTE, work->node_routes, error);
}

static bool write_id_ranks(struct work *work, GError **error)
{
    FLAT_AUTO uint32_t *old_ranks = g_steal_pointer(&work->graph.id_ranks);
    uint32_t *ranks = work->spare, *node_of_rank = old_ranks;
    flat_gather(ranks, old_ranks, work->tree.nodes, work->graph.node_count);
    for (uint32_t node = work->graph.node_count - 1; node != HEAP_ROOT; node--)
        node_of_rank[ranks[node]] = node;
    return write_nodes(work, NODE_ID_RANK, ranks, error) &&
           sink_write(work->sink, ID_NODE, node_of_rank, work->graph.id_count, error);
}

static void place_objects(void *context, size_t first, size_t end)
{
    const struct work *work = context;
    for (size_t i = first; i < end; i++) {
        uint32_t node = work->tree.nodes[i];
        work->spare[i] = work->graph.types[node];
        work->states[i] = work->graph.states[node];
        work->bytes_before[i + 1] = heap_graph_bytes(&work->graph, node);
    }
}

static void list_sampled(struct heap_digest *digest, const struct ordered_heap *heap,
                         const GArray *sites)
{
    for (unsigned i = 0; i < sites->len; i++) {
        struct heap_site site = g_array_index(sites, struct heap_site, i);
        uint32_t node = heap->positions[site.node];
        struct sampled_object sampled = { node, heap->routes[node], site.stack,
                                          ordered_bytes(heap, node) };
        g_array_append_val(digest->sampled, sampled);
    }
}

static bool write_totals(struct work *work, GError **error)
{
    struct ordered_heap heap = {
        .node_count = work->graph.node_count,
        .reachable_count = work->tree.reachable_count,
        .type_count = work->graph.type_count,
        .type_list = work->graph.type_list,
        .positions = work->tree.positions,
        .types = work->spare,
        .routes = work->node_routes,
        .extents = work->tree.extents,
        .dominators = work->tree.dominators,
        .states = work->states,
        .bytes_before = work->bytes_before,
    };
    if (work->builder->info.has_generations)
        work->digest->generations = g_malloc0_n(heap.type_count, sizeof *work->digest->generations);
    heap_waste_find(work->digest, &heap, work->builder, work->content_groups, work->routes->len);
    list_sampled(work->digest, &heap, work->builder->sites);
    if (!heap_totals_make(work->digest, &heap, work->routes, work->sink, error))
        return false;

    /* In place: a node's retained size needs only the sums from its own on. */
    for (uint32_t node = 0; node < heap.node_count; node++)
        work->bytes_before[node] = ordered_retained(&heap, node);
    return write_nodes(work, NODE_RETAINED, work->bytes_before, error);
}

static bool write_objects(struct work *work, GError **error)
{
    struct heap_graph *graph = &work->graph;
    work->states = FLAT_NEW(uint8_t, graph->node_count);
    work->bytes_before = FLAT_NEW(uint64_t, graph->node_count + 1);
    flat_for_ranges(graph->node_count, place_objects, work);
    FLAT_FREE(graph->types);
    FLAT_FREE(graph->states);
    FLAT_FREE(graph->sizes);
    if (!write_nodes(work, NODE_TYPE, work->spare, error) ||
        !write_nodes(work, NODE_STATE, work->states, error) ||
        !write_nodes(work, NODE_BYTES, work->bytes_before + 1, error))
        return false;

    work->bytes_before[0] = 0;
    for (uint32_t node = 0; node < graph->node_count; node++)
        work->bytes_before[node + 1] += work->bytes_before[node];
    return write_totals(work, error);
}

static bool write_references_and_tree(struct work *work, GError **error)
{
    return heap_edge_columns_write(&work->graph, &work->tree, work->sink, error) &&
           write_nodes(work, NODE_EXTENT, work->tree.extents, error) &&
           write_nodes(work, NODE_DOMINATOR, work->tree.dominators, error);
}

static bool run_steps(struct work *work, GError **error)
{
    progress_begin("Linking objects", 0);
    if (!heap_graph_build(&work->graph, work->builder, error))
        return false;
    progress_begin("Finding paths", work->graph.node_count);
    if (!run_both(work, find_holds, write_ids, error))
        return false;
    progress_begin("Finding owners", work->reach.count);
    if (!run_both(work, find_dominators, find_routes_and_copies, error))
        return false;

    work->digest->node_count = work->graph.node_count;
    work->digest->reachable_count = work->tree.reachable_count;
    progress_begin("Storing the heap", ROUTE_PARENT - 1); /* the long columns that are left */
    ;
    return write_paths(work, error) && write_id_ranks(work, error) &&
           run_both(work, write_objects, write_references_and_tree, error);
}

struct counting_sink {
    const struct column_sink *next;
    int written;
};

static bool write_and_count(void *context, enum heap_column column, const void *values,
                            size_t count, GError **error)
{
    struct counting_sink *sink = context;
    bool ok = sink_write(sink->next, column, values, count, error);
    if (column != ID_VALUE && column < ROUTE_PARENT)
        progress_update(g_atomic_int_add(&sink->written, 1) + 1);
    return ok;
}

static void clear_waste(void *row)
{
    g_free(((struct heap_waste *)row)->value);
}

bool heap_digest_make(struct heap_digest *digest, struct heap_builder *builder,
                      const struct column_sink *sink, GError **error)
{
    *digest = (struct heap_digest){
        .waste = g_array_new(false, false, sizeof(struct heap_waste)),
        .sampled = g_array_new(false, false, sizeof(struct sampled_object)),
    };
    g_array_set_clear_func(digest->waste, clear_waste);
    struct column_sink counting = { write_and_count, &(struct counting_sink){ .next = sink } };
    struct work work = { .digest = digest, .builder = builder, .sink = &counting };
    bool ok = run_steps(&work, error);

    heap_graph_clear(&work.graph);
    heap_reach_clear(&work.reach);
    dominator_tree_clear(&work.tree);
    g_clear_pointer(&work.routes, g_array_unref);
    flat_free(work.node_routes);
    flat_free(work.spare);
    flat_free(work.states);
    flat_free(work.bytes_before);
    return ok;
}

void heap_digest_clear(struct heap_digest *digest)
{
    g_free(digest->types);
    g_free(digest->generations);
    g_array_unref(digest->waste);
    g_array_unref(digest->sampled);
}
