#include "analyzer/store/heap/by_address.h"

#include "analyzer/store/heap/reading.h"

static bool read_rows(struct heap *heap, enum heap_column column, uint32_t first, uint32_t count,
                      void *values)
{
    struct column_reader *reader = heap_reader(heap, column);
    return reader && column_read(reader, first, count, values, &heap->reading->error);
}

/* Visits the nodes below `end`. */
static bool visit_nodes(struct heap *heap, uint32_t end, heap_address_visitor *visit, void *context,
                        GError **error)
{
    uint32_t id_count = heap->reading->id_count;
    g_autofree uint64_t *bytes = g_new(uint64_t, end), *ids = g_new(uint64_t, CHUNK_ROWS);
    g_autofree uint32_t *nodes = g_new(uint32_t, heap->node_count),
                        *places = g_new(uint32_t, CHUNK_ROWS);
    g_autofree uint8_t *states = g_malloc(end);
    bool ok = read_rows(heap, NODE_BYTES, 0, end, bytes) &&
              read_rows(heap, NODE_STATE, 0, end, states) &&
              read_rows(heap, PLACE_NODE, 0, heap->node_count, nodes);

    for (uint32_t first = 0; ok && first < id_count; first += CHUNK_ROWS) {
        uint32_t count = MIN(id_count - first, CHUNK_ROWS);
        ok = read_rows(heap, ID_VALUE, first, count, ids) &&
             read_rows(heap, ID_PLACE, first, count, places);
        for (uint32_t i = 0; ok && i < count; i++) {
            ok = places[i] < heap->node_count;
            if (!ok)
                heap_note_damage(heap, "ids");
            else if (nodes[places[i]] < end)
                visit(context, ids[i], bytes[nodes[places[i]]], states[nodes[places[i]]]);
        }
    }
    return heap_check(heap, error);
}

bool heap_visit_by_address(struct heap *heap, heap_address_visitor *visit, void *context,
                           GError **error)
{
    return visit_nodes(heap, heap->reachable_end, visit, context, error);
}

bool heap_visit_all_by_address(struct heap *heap, heap_address_visitor *visit, void *context,
                               GError **error)
{
    return visit_nodes(heap, heap->node_count, visit, context, error);
}
