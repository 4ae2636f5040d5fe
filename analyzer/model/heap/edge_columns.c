#include "analyzer/model/heap/edge_columns.h"

#define PREFETCH_DISTANCE 32

struct reordering {
    const struct heap_graph *graph;
    const uint32_t *nodes;
    uint32_t *first_edges; /* in the final order */
    const uint32_t *from;
    uint32_t *to;
};

static void count_edges(void *context, size_t first, size_t end)
{
    struct reordering job = *(struct reordering *)context;
    const uint32_t *old = job.graph->first_edges;
    for (size_t i = first; i < end; i++)
        job.first_edges[i + 1] = old[job.nodes[i] + 1] - old[job.nodes[i]];
}

static void copy_edges(void *context, size_t first, size_t end)
{
    struct reordering job = *(struct reordering *)context;
    const uint32_t *old = job.graph->first_edges;
    for (size_t i = first; i < end; i++) {
        if (i + PREFETCH_DISTANCE < end) {
            __builtin_prefetch(&old[job.nodes[i + PREFETCH_DISTANCE]]);
            __builtin_prefetch(&job.from[old[job.nodes[i + PREFETCH_DISTANCE / 2]]]);
        }
        const uint32_t *from = &job.from[old[job.nodes[i]]];
        for (uint32_t edge = job.first_edges[i], last = job.first_edges[i + 1]; edge < last; edge++)
            job.to[edge] = *from++;
    }
}

static void accumulate(uint32_t *counts, size_t count)
{
    for (size_t i = 1; i < count; i++)
        counts[i] += counts[i - 1];
}

/* A counting sort. `starts` has room for each node and one more. */
static void sort_by_target(const uint32_t *targets, uint32_t edge_count, uint32_t node_count,
                           uint32_t *starts, uint32_t *edges)
{
    memset(starts, 0, node_count * sizeof *starts);
    for (uint32_t edge = 0; edge < edge_count; edge++)
        starts[targets[edge]]++;
    accumulate(starts, node_count);
    for (uint32_t edge = edge_count; edge-- > 0;) {
        if (edge >= PREFETCH_DISTANCE) {
            __builtin_prefetch(&starts[targets[edge - PREFETCH_DISTANCE]]);
            __builtin_prefetch(&edges[starts[targets[edge - PREFETCH_DISTANCE / 2]]], 1);
        }
        edges[--starts[targets[edge]]] = edge;
    }
}

bool heap_edge_columns_write(struct heap_graph *graph, const struct dominator_tree *tree,
                             const struct column_sink *sink, GError **error)
{
    uint32_t node_count = graph->node_count, edge_count = graph->edge_count;
    FLAT_AUTO uint32_t *firsts = FLAT_NEW(uint32_t, node_count + 1);
    FLAT_AUTO uint32_t *values = FLAT_NEW(uint32_t, edge_count);
    struct reordering job = { graph, tree->nodes, firsts, graph->labels, values };
    firsts[0] = 0;
    flat_for_ranges(node_count, count_edges, &job);
    accumulate(firsts, node_count + 1);

    flat_for_ranges(node_count, copy_edges, &job);
    FLAT_FREE(graph->labels);
    if (!sink_write(sink, EDGE_LABEL, values, edge_count, error))
        return false;

    job.from = graph->targets;
    flat_for_ranges(node_count, copy_edges, &job);
    flat_gather(values, tree->positions, values, edge_count);
    FLAT_FREE(graph->first_edges);
    if (!sink_write(sink, EDGE_TARGET, values, edge_count, error) ||
        !sink_write(sink, NODE_FIRST_EDGE, firsts, node_count, error))
        return false;

    FLAT_AUTO uint32_t *by_target = g_steal_pointer(&graph->targets);
    sort_by_target(values, edge_count, node_count, firsts, by_target);
    return sink_write(sink, NODE_FIRST_INCOMING, firsts, node_count, error) &&
           sink_write(sink, EDGE_BY_TARGET, by_target, edge_count, error);
}
