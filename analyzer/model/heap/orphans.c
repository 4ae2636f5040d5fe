#include "analyzer/model/heap/orphans.h"

enum { REFERRED_TO = 1, REACHED = 2 };

static void flood(const struct heap_graph *graph, uint8_t *marks, uint32_t *stack, uint32_t start)
{
    size_t depth = 0;
    marks[start] |= REACHED;
    stack[depth++] = start;
    while (depth > 0) {
        uint32_t node = stack[--depth], end = graph->first_edges[node + 1];
        for (uint32_t edge = graph->first_edges[node]; edge <= end; edge++) {
            uint32_t target =
                edge < end ? graph->targets[edge] : graph->anchors[graph->types[node]];
            if (!(marks[target] & REACHED)) {
                marks[target] |= REACHED;
                stack[depth++] = target;
            }
        }
    }
}

static GArray *find_orphans(const struct heap_graph *graph)
{
    FLAT_AUTO uint8_t *marks = FLAT_NEW0(uint8_t, graph->node_count);
    FLAT_AUTO uint32_t *stack = FLAT_NEW(uint32_t, graph->node_count);
    for (uint32_t edge = 0; edge < graph->edge_count; edge++)
        marks[graph->targets[edge]] = REFERRED_TO;
    flood(graph, marks, stack, HEAP_ROOT);

    /* First those that nothing points at; what is left then hangs in cycles. */
    GArray *orphans = g_array_new(false, false, sizeof(uint32_t));
    for (unsigned wanted = 0; wanted <= REFERRED_TO; wanted++) {
        for (uint32_t node = 1; node < graph->node_count; node++) {
            if (marks[node] == wanted) {
                g_array_append_val(orphans, node);
                flood(graph, marks, stack, node);
            }
        }
    }
    return orphans;
}

void heap_graph_adopt_orphans(struct heap_graph *graph, uint32_t label)
{
    g_autoptr(GArray) orphans = find_orphans(graph);
    size_t added = orphans->len, count = graph->edge_count;
    FLAT_RESIZE(graph->targets, count + added);
    FLAT_RESIZE(graph->labels, count + added);
    memmove(graph->targets + added, graph->targets, count * sizeof *graph->targets);
    memmove(graph->labels + added, graph->labels, count * sizeof *graph->labels);
    for (size_t i = 0; i < added; i++) {
        graph->targets[i] = g_array_index(orphans, uint32_t, i);
        graph->labels[i] = label;
    }
    for (uint32_t node = 1; node <= graph->node_count; node++)
        graph->first_edges[node] += added;
    graph->edge_count += added;
}
