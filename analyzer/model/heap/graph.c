#include "analyzer/model/heap/graph.h"

#include "analyzer/base/order.h"
#include "analyzer/model/heap/edge_order.h"
#include "analyzer/model/heap/id_index.h"
#include "analyzer/model/heap/orphans.h"

#define BATCH 128

struct resolver {
    struct heap_builder *builder;
    struct heap_graph *graph;
    struct id_index index;
};

/* HEAP_ROOT, at which nothing points, stands for an object that is not there. */
static inline uint32_t resolve(const struct resolver *resolver, uint64_t target)
{
    if (resolver->builder->targets_are == TARGETS_BY_NODE)
        return target < resolver->graph->node_count ? target : HEAP_ROOT;
    uint32_t rank = id_index_rank(&resolver->index, target);
    return rank == HEAP_NONE ? HEAP_ROOT : resolver->graph->node_of_rank[rank];
}

static void rank_ids(void *context, size_t first, size_t end)
{
    struct resolver *resolver = context;
    for (size_t node = first; node < end; node++)
        resolver->graph->id_ranks[node] =
            node == HEAP_ROOT ? 0 : id_index_rank(&resolver->index, resolver->builder->ids[node]);
}

static void index_ids(struct resolver *resolver)
{
    struct heap_builder *builder = resolver->builder;
    struct heap_graph *graph = resolver->graph;
    id_index_build(&resolver->index, builder->ids + 1, graph->node_count - 1);
    graph->id_count = resolver->index.id_count;
    graph->id_ranks = FLAT_NEW(uint32_t, graph->node_count);
    flat_for_ranges(graph->node_count, rank_ids, resolver);
    graph->sorted_ids = g_steal_pointer(&builder->ids);
    id_index_list(&resolver->index, graph->sorted_ids);

    graph->node_of_rank = FLAT_NEW(uint32_t, graph->id_count);
    /* Backwards, so that the first object with an id keeps it. */
    for (uint32_t node = graph->node_count - 1; node != HEAP_ROOT; node--)
        graph->node_of_rank[graph->id_ranks[node]] = node;
}

/* In batches, a step at a time, so that the cache misses of many look-ups overlap. */
static void resolve_ids(void *context, size_t first, size_t end)
{
    const struct resolver *resolver = context;
    const uint32_t *node_of_rank = resolver->graph->node_of_rank;
    const struct id_index index = resolver->index;
    for (; first < end; first += BATCH) {
        uint64_t *targets = resolver->builder->targets + first;
        size_t count = MIN(end - first, BATCH);
        uint32_t found[BATCH];
        for (size_t i = 0; i < count; i++)
            flat_prefetch(id_index_first_slot(&index, id_index_key(&index, targets[i])));
        for (size_t i = 0; i < count; i++) {
            found[i] = id_index_slot(&index, id_index_key(&index, targets[i]))->page;
            flat_prefetch(&index.pages[found[i]]);
        }
        for (size_t i = 0; i < count; i++) {
            found[i] = id_index_rank_in(&index, found[i], targets[i]);
            flat_prefetch(&node_of_rank[found[i] == HEAP_NONE ? 0 : found[i]]);
        }
        for (size_t i = 0; i < count; i++)
            targets[i] = found[i] == HEAP_NONE ? HEAP_ROOT : node_of_rank[found[i]];
    }
}

static int compare_sources(const void *a, const void *b)
{
    uint64_t left = ((const struct late_edge *)a)->source;
    uint64_t right = ((const struct late_edge *)b)->source;
    return COMPARE_ASCENDING(left, right);
}

static void resolve_late_edges(const struct resolver *resolver)
{
    GArray *edges = resolver->builder->late_edges;
    for (unsigned i = 0; i < edges->len; i++) {
        struct late_edge *edge = &g_array_index(edges, struct late_edge, i);
        edge->source = edge->is_root ? HEAP_ROOT : resolve(resolver, edge->source);
        edge->target = resolve(resolver, edge->target);

        uint32_t label = label_split(&resolver->builder->details, edge->label).label;
        enum heap_link link = resolver->graph->label_list[label].link;
        if (edge->target != HEAP_ROOT && (link == LINK_PINNING || link == LINK_CONSERVATIVE))
            resolver->graph->states[edge->target] |= STATE_PINNED;
    }
    g_array_sort(edges, compare_sources);
}

/* Joins the sequence of references and the late ones, without those that lead nowhere. */
static void merge_edges(struct heap_graph *graph, struct heap_builder *builder)
{
    const struct late_edge *late = (const struct late_edge *)builder->late_edges->data;
    size_t late_count = builder->late_edges->len, next_late = 0, next = 0;
    uint32_t *targets = graph->targets = FLAT_NEW(uint32_t, builder->edge_count + late_count);
    uint32_t *labels = graph->labels = FLAT_NEW(uint32_t, builder->edge_count + late_count);
    uint32_t *first_edges = graph->first_edges, kept = 0, node_count = graph->node_count;
    const uint64_t *found_targets = builder->targets;
    const uint32_t *found_labels = builder->labels;

    first_edges[node_count] = MIN(builder->claimed_edges, builder->edge_count);
    for (uint32_t node = 0; node < node_count; node++) {
        size_t end = MIN(first_edges[node + 1], builder->edge_count);
        first_edges[node] = kept;
        for (; next < end; next++) {
            targets[kept] = found_targets[next];
            labels[kept] = found_labels[next];
            kept += found_targets[next] != HEAP_ROOT && found_targets[next] < node_count;
        }
        for (; next_late < late_count && late[next_late].source == node; next_late++) {
            targets[kept] = late[next_late].target;
            labels[kept] = late[next_late].label;
            kept += late[next_late].target != HEAP_ROOT;
        }
    }
    graph->edge_count = first_edges[graph->node_count] = kept;
    FLAT_FREE(builder->targets);
    FLAT_FREE(builder->labels);
}

static void resolve_anchors(const struct resolver *resolver)
{
    const GArray *anchors = resolver->builder->anchors;
    resolver->graph->anchors = FLAT_NEW0(uint32_t, resolver->graph->type_count);
    for (unsigned i = 0; i < anchors->len; i++) {
        const struct type_anchor *anchor = &g_array_index(anchors, struct type_anchor, i);
        resolver->graph->anchors[anchor->type] = resolve(resolver, anchor->target);
    }
}

bool heap_graph_build(struct heap_graph *graph, struct heap_builder *builder, GError **error)
{
    struct orphan_labels orphan_labels = heap_orphan_labels(builder);
    /* Each object may also get a root, or imply a reference. */
    if (builder->edge_count + builder->late_edges->len > HEAP_MAX_REFERENCES ||
        builder->edge_count + builder->late_edges->len + builder->node_count >= UINT32_MAX)
        builder->passed_limit = "4,000,000,000 references";
    if (builder->passed_limit)
        return FAIL(error, "the heap is beyond gcscope's limit of %s", builder->passed_limit);

    heap_builder_fit(builder);
    *graph = (struct heap_graph){
        .node_count = builder->node_count,
        .types = g_steal_pointer(&builder->types),
        .sizes = g_steal_pointer(&builder->sizes),
        .states = g_steal_pointer(&builder->states),
        .first_edges = g_steal_pointer(&builder->first_edges),
        .type_count = builder->type_list->len,
        .label_holds = FLAT_NEW(uint8_t, builder->label_list->len),
        .type_list = (const struct heap_type *)builder->type_list->data,
        .label_list = (const struct heap_label *)builder->label_list->data,
        .huge_sizes = (const uint64_t *)builder->huge_sizes->data,
        .details = &builder->details,
    };
    for (unsigned label = 0; label < builder->label_list->len; label++)
        graph->label_holds[label] = heap_link_hold(graph->label_list[label].link);

    struct resolver resolver = { .builder = builder, .graph = graph };
    index_ids(&resolver);
    if (builder->targets_are == TARGETS_BY_ID)
        flat_for_ranges(builder->edge_count, resolve_ids, &resolver);
    resolve_late_edges(&resolver);
    resolve_anchors(&resolver);
    id_index_clear(&resolver.index);

    merge_edges(graph, builder);
    heap_graph_order_edges(graph);
    heap_graph_adopt_orphans(graph, builder, &orphan_labels);
    return true;
}

void heap_graph_clear(struct heap_graph *graph)
{
    void *arrays[] = { graph->types,    graph->sizes,      graph->states,      graph->first_edges,
                       graph->targets,  graph->labels,     graph->anchors,     graph->label_holds,
                       graph->id_ranks, graph->sorted_ids, graph->node_of_rank };
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        flat_free(arrays[i]);
    *graph = (struct heap_graph){ 0 };
}
