/* The steps run in groups, side by side, and each array is freed after its last use: that order is
 * what keeps the peak below 80 bytes an object. */
#include "analyzer/model/heap/digest.h"

#include "analyzer/base/parallel.h"
#include "analyzer/base/progress.h"
#include "analyzer/model/heap/dominator_tree.h"
#include "analyzer/model/heap/incoming.h"
#include "analyzer/model/heap/routes.h"
#include "analyzer/model/heap/totals.h"
#include "analyzer/model/heap/waste.h"

/* Below this many nodes, a second thread costs more than it saves. */
#define SMALL_HEAP_NODES 20000

struct work {
    struct heap_digest *digest;
    struct heap_builder *builder;
    struct column_sink sink, background_sink;
    int written_columns;
    struct heap_graph graph;
    struct heap_reach reach;
    struct dominator_tree tree;
    GArray *routes;
    uint32_t content_groups;
    uint32_t *parent_places, *place_routes;

    /* Taken from the graph for write_ids, which frees them. */
    uint64_t *sorted_ids;
    uint32_t *id_ranks, *node_of_rank;

    /* In the final order. */
    uint32_t *types, *node_routes;
    uint8_t *states;
    uint64_t *bytes_before;
};

typedef bool step_function(struct work *work, GError **error);

struct step_group {
    struct work *work;
    step_function *const *steps;
};

static bool run_step(size_t index, void *context, GError **error)
{
    const struct step_group *group = context;
    return group->steps[index](group->work, error);
}

/* The longest should come first. */
static bool run_together(struct work *work, step_function *const *steps, size_t count,
                         GError **error)
{
    if (work->graph.node_count >= SMALL_HEAP_NODES)
        return parallel_for(count, run_step, &(struct step_group){ work, steps }, error);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = steps[i](work, error);
    return ok;
}

static bool find_holds(struct work *work, GError **error G_GNUC_UNUSED)
{
    heap_reach_find(&work->reach, &work->graph);
    return true;
}

/* Runs beside steps that copy the whole graph structure, so it must not change that. */
static bool write_ids(struct work *work, GError **error)
{
    const struct heap_graph *graph = &work->graph;
    const struct column_sink *sink = &work->background_sink;
    FLAT_AUTO uint64_t *ids = g_steal_pointer(&work->sorted_ids);
    FLAT_AUTO uint32_t *ranks = g_steal_pointer(&work->id_ranks);
    FLAT_AUTO uint32_t *nodes = g_steal_pointer(&work->node_of_rank);
    return sink_write(sink, ID_VALUE, ids, graph->id_count, error) &&
           sink_write(sink, ID_PLACE, nodes, graph->id_count, error) &&
           sink_write(sink, PLACE_ID_RANK, ranks, graph->node_count, error);
}

static bool write_incoming(struct work *work, GError **error)
{
    return heap_incoming_write(&work->graph, &work->background_sink, error);
}

static bool find_dominators(struct work *work, GError **error G_GNUC_UNUSED)
{
    dominator_tree_build(&work->tree, &work->graph);
    return true;
}

static void find_paths(struct work *work)
{
    struct heap_reach *reach = &work->reach;
    work->routes = heap_routes_find(&work->graph, reach);
    work->place_routes = FLAT_NEW0(uint32_t, work->graph.node_count);
    for (size_t i = 0, count = reach->count; i < count; i++)
        work->place_routes[reach->nodes[i]] = reach->labels[i];
    FLAT_FREE(reach->labels);
    work->parent_places = FLAT_NEW0(uint32_t, work->graph.node_count);
    for (size_t i = 0, count = reach->count; i < count; i++)
        work->parent_places[reach->nodes[i]] = reach->nodes[reach->parents[i]];
    heap_reach_clear(reach);
}

static bool find_paths_and_write_edges(struct work *work, GError **error)
{
    const struct heap_graph *graph = &work->graph;
    const struct column_sink *sink = &work->background_sink;
    find_paths(work);
    work->content_groups = heap_waste_group_contents(work->builder, graph);
    return sink_write(sink, PLACE_FIRST_EDGE, graph->first_edges, graph->node_count, error) &&
           sink_write(sink, EDGE_TARGET, graph->targets, graph->edge_count, error) &&
           sink_write(sink, EDGE_LABEL, graph->labels, graph->edge_count, error);
}

static bool write_nodes(struct work *work, enum heap_column column, const void *values,
                        GError **error)
{
    bool ok = sink_write(&work->sink, column, values, work->graph.node_count, error);
    progress_update(g_atomic_int_add(&work->written_columns, 1) + 1);
    return ok;
}

static void order_range(void *context, size_t first, size_t end)
{
    const struct work work = *(const struct work *)context;
    for (size_t node = first; node < end; node++) {
        uint32_t place = work.tree.nodes[node];
        work.types[node] = work.graph.types[place];
        work.node_routes[node] = work.place_routes[place];
        work.states[node] = work.graph.states[place];
        work.bytes_before[node + 1] = heap_graph_bytes(&work.graph, place);
    }
}

/* For now, `bytes_before` holds the nodes' own sizes, from its second element on. */
static void order_objects(struct work *work)
{
    size_t count = work->graph.node_count;
    FLAT_FREE(work->graph.first_edges);
    FLAT_FREE(work->graph.targets);
    FLAT_FREE(work->graph.labels);
    work->bytes_before = FLAT_NEW(uint64_t, count + 1);
    work->types = FLAT_NEW(uint32_t, count);
    work->node_routes = FLAT_NEW(uint32_t, count);
    work->states = FLAT_NEW(uint8_t, count);
    flat_for_ranges(count, order_range, work);
    FLAT_FREE(work->graph.types);
    FLAT_FREE(work->graph.states);
    FLAT_FREE(work->graph.sizes);
    FLAT_FREE(work->place_routes);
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
        .types = work->types,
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
    if (!heap_totals_make(work->digest, &heap, work->routes, &work->sink, error))
        return false;

    /* In place: a node's retained size needs only the sums from its own on. */
    for (uint32_t node = 0; node < heap.node_count; node++)
        work->bytes_before[node] = ordered_retained(&heap, node);
    return write_nodes(work, NODE_RETAINED, work->bytes_before, error);
}

static bool write_sizes_and_totals(struct work *work, GError **error)
{
    uint64_t *sums = work->bytes_before;
    if (!write_nodes(work, NODE_BYTES, sums + 1, error))
        return false;
    sums[0] = 0;
    for (size_t node = 0, count = work->graph.node_count; node < count; node++)
        sums[node + 1] += sums[node];
    return write_totals(work, error);
}

static bool write_tree(struct work *work, GError **error)
{
    const struct dominator_tree *tree = &work->tree;
    FLAT_AUTO uint32_t *parents = FLAT_NEW(uint32_t, work->graph.node_count);
    flat_gather(parents, work->parent_places, tree->nodes, work->graph.node_count);
    flat_gather(parents, tree->positions, parents, work->graph.node_count);
    return write_nodes(work, NODE_PARENT, parents, error) &&
           write_nodes(work, NODE_TYPE, work->types, error) &&
           write_nodes(work, NODE_STATE, work->states, error) &&
           write_nodes(work, NODE_ROUTE, work->node_routes, error) &&
           write_nodes(work, NODE_EXTENT, tree->extents, error) &&
           write_nodes(work, NODE_DOMINATOR, tree->dominators, error) &&
           write_nodes(work, NODE_PLACE, tree->nodes, error) &&
           write_nodes(work, PLACE_NODE, tree->positions, error);
}

static bool link_objects(struct work *work, GError **error)
{
    struct heap_builder *builder = work->builder;
    struct heap_graph *graph = &work->graph;
    if (!heap_details_write(&builder->details, builder->node_count, &work->sink, error) ||
        !heap_graph_build(graph, builder, error))
        return false;
    work->sorted_ids = g_steal_pointer(&graph->sorted_ids);
    work->id_ranks = g_steal_pointer(&graph->id_ranks);
    work->node_of_rank = g_steal_pointer(&graph->node_of_rank);
    return heap_details_split_labels(&builder->details, graph->labels, graph->edge_count,
                                     &work->sink, error);
}

static bool run_steps(struct work *work, GError **error)
{
    static step_function *const first[] = { write_incoming, find_holds, write_ids };
    static step_function *const second[] = { find_dominators, find_paths_and_write_edges };
    static step_function *const third[] = { write_sizes_and_totals, write_tree };
    progress_begin("Linking objects", 0);
    if (!link_objects(work, error))
        return false;
    progress_begin("Finding paths", work->graph.node_count);
    if (!run_together(work, first, G_N_ELEMENTS(first), error))
        return false;
    progress_begin("Finding owners", work->reach.count);
    if (!run_together(work, second, G_N_ELEMENTS(second), error))
        return false;

    work->digest->node_count = work->graph.node_count;
    work->digest->reachable_count = work->tree.reachable_count;
    progress_begin("Storing the heap", PLACE_NODE); /* as many columns as are left */
    order_objects(work);
    return run_together(work, third, G_N_ELEMENTS(third), error);
}

void heap_waste_clear(void *row)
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
    g_array_set_clear_func(digest->waste, heap_waste_clear);
    struct work work = {
        .digest = digest, .builder = builder, .sink = *sink, .background_sink = *sink
    };
    work.background_sink.on_one_core = true;
    bool ok = run_steps(&work, error);

    heap_graph_clear(&work.graph);
    heap_reach_clear(&work.reach);
    dominator_tree_clear(&work.tree);
    g_clear_pointer(&work.routes, g_array_unref);
    flat_free(work.sorted_ids);
    flat_free(work.id_ranks);
    flat_free(work.node_of_rank);
    flat_free(work.node_routes);
    flat_free(work.types);
    flat_free(work.parent_places);
    flat_free(work.place_routes);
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
