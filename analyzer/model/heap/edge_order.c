#include "analyzer/model/heap/edge_order.h"

#define SHORTEST_RUN 4096
#define FEWEST_VARIABLES 16
#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)

struct edge_arrays {
    uint32_t *targets, *labels;
};

static void sort_by_digit(struct edge_arrays from, struct edge_arrays to, size_t count,
                          unsigned shift)
{
    uint32_t starts[DIGITS + 1] = { 0 };
    for (size_t i = 0; i < count; i++)
        starts[(from.targets[i] >> shift) % DIGITS + 1]++;
    for (int digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++) {
        uint32_t position = starts[(from.targets[i] >> shift) % DIGITS]++;
        to.targets[position] = from.targets[i];
        to.labels[position] = from.labels[i];
    }
}

/* A radix sort. Each label moves with its target, because it may carry the element's index. */
static void sort_run(struct edge_arrays run, size_t count)
{
    size_t ascending = 1;
    while (ascending < count && run.targets[ascending - 1] <= run.targets[ascending])
        ascending++;
    if (ascending == count)
        return;
    FLAT_AUTO uint32_t *spare_targets = FLAT_NEW(uint32_t, count);
    FLAT_AUTO uint32_t *spare_labels = FLAT_NEW(uint32_t, count);
    struct edge_arrays spare = { spare_targets, spare_labels };
    for (unsigned shift = 0; shift < 32; shift += 2 * DIGIT_BITS) {
        sort_by_digit(run, spare, count, shift);
        sort_by_digit(spare, run, count, shift + DIGIT_BITS);
    }
}

struct named_edge {
    uint32_t target, label;
};

static inline uint32_t plain_label(const struct heap_graph *graph, uint32_t label)
{
    return label_split(graph->details, label).label;
}

static int compare_names(const void *a, const void *b, void *context)
{
    const struct heap_graph *graph = context;
    uint32_t left = plain_label(graph, ((const struct named_edge *)a)->label);
    uint32_t right = plain_label(graph, ((const struct named_edge *)b)->label);
    return g_strcmp0(graph->label_list[left].name, graph->label_list[right].name);
}

static void sort_by_name(const struct heap_graph *graph, uint32_t first, uint32_t count)
{
    g_autofree struct named_edge *edges = g_new(struct named_edge, count);
    for (uint32_t i = 0; i < count; i++)
        edges[i] = (struct named_edge){ graph->targets[first + i], graph->labels[first + i] };
    g_qsort_with_data(edges, (int)count, sizeof *edges, compare_names, (void *)graph);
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
            uint32_t label = plain_label(&graph, graph.labels[start]);
            while (edge < last && plain_label(&graph, graph.labels[edge]) == label)
                edge++;
            if (edge - start >= SHORTEST_RUN)
                sort_run((struct edge_arrays){ graph.targets + start, graph.labels + start },
                         edge - start);
        }
    }
}

void heap_graph_order_edges(struct heap_graph *graph)
{
    flat_for_ranges(graph->node_count, order_range, graph);
}
