#include "analyzer/model/heap/incoming.h"

#define PREFETCH_DISTANCE 32

/* A counting sort. */
bool heap_incoming_write(const struct heap_graph *graph, const struct column_sink *sink,
                         GError **error)
{
    const uint32_t *targets = graph->targets;
    uint32_t node_count = graph->node_count, edge_count = graph->edge_count;
    FLAT_AUTO uint32_t *starts = FLAT_NEW0(uint32_t, node_count);
    FLAT_AUTO uint32_t *edges = FLAT_NEW(uint32_t, edge_count);
    for (uint32_t edge = 0; edge < edge_count; edge++)
        starts[targets[edge]]++;
    for (uint32_t node = 1; node < node_count; node++)
        starts[node] += starts[node - 1];
    for (uint32_t edge = edge_count; edge-- > 0;) {
        if (edge >= PREFETCH_DISTANCE) {
            flat_prefetch(&starts[targets[edge - PREFETCH_DISTANCE]]);
            flat_prefetch(&edges[starts[targets[edge - PREFETCH_DISTANCE / 2]]]);
        }
        edges[--starts[targets[edge]]] = edge;
    }
    return sink_write(sink, PLACE_FIRST_INCOMING, starts, node_count, error) &&
           sink_write(sink, EDGE_BY_TARGET, edges, edge_count, error);
}
