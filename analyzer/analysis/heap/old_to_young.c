/* Finding a reference's source is slow. So this marks the references that young objects and roots
 * have, and any other reference to a young object then comes from an old one. */
#include "analyzer/analysis/heap/old_to_young.h"

#include "analyzer/store/heap/reading.h"

static void mark_edges(uint8_t *bits, struct heap_range edges)
{
    for (uint32_t edge = edges.first; edge < edges.end; edge++)
        bits[edge / 8] |= 1u << edge % 8;
}

/* Marks the young objects' own references, and returns the ranges of those that lead to them. */
static GArray *visit_young(struct heap *heap, uint8_t *bits)
{
    GArray *incoming = g_array_new(false, false, sizeof(struct heap_range));
    uint8_t states[CHUNK_ROWS];

    for (uint32_t first = 0; first < heap->node_count; first += CHUNK_ROWS) {
        uint32_t count = MIN(heap->node_count - first, CHUNK_ROWS);
        struct column_reader *reader = heap_reader(heap, NODE_STATE);
        if (!reader || !column_read(reader, first, count, states, &heap->reading->error))
            break;
        for (uint32_t i = 0; i < count; i++) {
            if (G_LIKELY(!heap_space_is_young(&heap->info.spaces[state_space(states[i])])))
                continue;
            mark_edges(bits, heap_edges_from(heap, first + i));
            struct heap_range range = heap_edges_to(heap, first + i);
            if (first + i < heap->reachable_end)
                g_array_append_val(incoming, range);
        }
    }
    return incoming;
}

GArray *heap_old_to_young(struct heap *heap, uint64_t *young_objects)
{
    g_autofree uint8_t *bits = g_new0(uint8_t, heap->edge_count / 8 + 1);
    g_autoptr(GArray) incoming = visit_young(heap, bits);
    GArray *edges = g_array_new(false, false, sizeof(uint32_t));

    mark_edges(bits, heap_edges_from(heap, HEAP_ROOT));
    *young_objects = incoming->len;
    for (guint i = 0; i < incoming->len; i++) {
        struct heap_range range = g_array_index(incoming, struct heap_range, i);
        for (uint32_t at = range.first; at < range.end; at++) {
            uint32_t edge = heap_incoming_edge(heap, at);
            if (!(bits[edge / 8] >> edge % 8 & 1))
                g_array_append_val(edges, edge);
        }
    }
    return edges;
}
