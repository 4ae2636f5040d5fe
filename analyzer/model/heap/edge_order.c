#include "analyzer/model/heap/edge_order.h"

#define SHORTEST_RUN 4096
#define FEWEST_VARIABLES 16
#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)

static void sort_by_digit(const uint32_t *from, uint32_t *to, size_t count, unsigned shift)
{
    uint32_t starts[DIGITS + 1] = { 0 };
    for (size_t i = 0; i < count; i++)
        starts[(from[i] >> shift) % DIGITS + 1]++;
    for (int digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[(from[i] >> shift) % DIGITS]++] = from[i];
}

/* The labels are all equal, so their room can serve as the second buffer. */
static void sort_run(uint32_t *targets, uint32_t *labels, size_t count)
{
    size_t ascending = 1;
    while (ascending < count && targets[ascending - 1] <= targets[ascending])
        ascending++;
    if (ascending == count)
        return;
    uint32_t label = labels[0];
    for (unsigned shift = 0; shift < 32; shift += 2 * DIGIT_BITS) {
        sort_by_digit(targets, labels, count, shift);
        sort_by_digit(labels, targets, count, shift + DIGIT_BITS);
    }
    for (size_t i = 0; i < count; i++)
        labels[i] = label;
}

struct named_edge {
    uint32_t target, label;
};

static int compare_names(const void *a, const void *b, void *label_list)
{
    const struct heap_label *labels = label_list;
    return g_strcmp0(labels[((const struct named_edge *)a)->label].name,
                     labels[((const struct named_edge *)b)->label].name);
}

static void sort_by_name(const struct heap_graph *graph, uint32_t first, uint32_t count)
{
    g_autofree struct named_edge *edges = g_new(struct named_edge, count);
    for (uint32_t i = 0; i < count; i++)
        edges[i] = (struct named_edge){ graph->targets[first + i], graph->labels[first + i] };
    g_qsort_with_data(edges, (int)count, sizeof *edges, compare_names, (void *)graph->label_list);
    for (uint32_t i = 0; i < count; i++) {
        graph->targets[first + i] = edges[i].target;
        graph->labels[first + i] = edges[i].label;
    }
}

static void order_range(void *context, size_t first, size_t end)
{
    const struct heap_graph graph = *(const struct heap_graph *)context;
    for (size_t node = first; node < end; node++) {
        uint32_t start = graph.first_edges[node], last = graph.first_edges[node + 1];
        if (last - start >= FEWEST_VARIABLES && last - start < SHORTEST_RUN &&
            graph.type_list[graph.types[node]].kind == KIND_SCOPE)
            sort_by_name(&graph, start, last - start);
        for (uint32_t edge = start; last - start >= SHORTEST_RUN; start = edge) {
            while (edge < last && graph.labels[edge] == graph.labels[start])
                edge++;
            if (edge - start >= SHORTEST_RUN)
                sort_run(graph.targets + start, graph.labels + start, edge - start);
        }
    }
}

void heap_graph_order_edges(struct heap_graph *graph)
{
    flat_for_ranges(graph->node_count, order_range, graph);
}
