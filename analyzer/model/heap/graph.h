/* A heap with its references resolved, still in the order in which it was built. */
#pragma once

#include "analyzer/model/heap/builder.h"

struct heap_graph {
    uint32_t node_count, edge_count, id_count;
    uint32_t *types, *sizes;
    uint8_t *states;
    uint32_t *first_edges; /* a node's references end where the next one's begin */
    uint32_t *targets, *labels;
    uint32_t *id_ranks; /* of each node, in `sorted_ids` */
    uint32_t *node_of_rank;
    uint64_t *sorted_ids;

    uint32_t type_count;
    uint32_t *anchors;    /* of each type; HEAP_ROOT if it has none */
    uint8_t *label_holds; /* heap_link_hold of each label */

    /* These stay the builder's. */
    const struct heap_type *type_list;
    const struct heap_label *label_list;
    const uint64_t *huge_sizes;
    const struct heap_details *details;
};

/* Takes the builder's objects and references. Fails if it passed a limit. The graph's labels may
 * still be numbered ones, until heap_details_split_labels has run. */
bool heap_graph_build(struct heap_graph *graph, struct heap_builder *builder, GError **error);
void heap_graph_clear(struct heap_graph *graph);

static inline uint64_t heap_graph_bytes(const struct heap_graph *graph, uint32_t node)
{
    uint32_t size = graph->sizes[node];
    return G_UNLIKELY(size & SIZE_IS_HUGE) ? graph->huge_sizes[size & ~SIZE_IS_HUGE] : size;
}
