#include "analyzer/analysis/heap/all_ids.h"

#include "analyzer/store/heap/reading.h"

static void *read_column(struct heap *heap, enum heap_column column, uint32_t count, size_t width)
{
    struct column_reader *reader = heap_reader(heap, column);
    g_autofree void *values = reader ? g_malloc_n(count, width) : NULL;
    return reader && column_read(reader, 0, count, values, &heap->reading->error)
               ? g_steal_pointer(&values)
               : NULL;
}

/* Of each node, in the ids' ascending order. */
static uint32_t *read_ranks(struct heap *heap)
{
    uint32_t count = heap->node_count;
    g_autofree uint32_t *places = read_column(heap, NODE_PLACE, count, sizeof *places);
    g_autofree uint32_t *ranks = read_column(heap, PLACE_ID_RANK, count, sizeof *ranks);
    if (!places || !ranks)
        return NULL;
    for (uint32_t node = 0; node < count; node++)
        places[node] = places[node] < count ? ranks[places[node]] : HEAP_NONE;
    return g_steal_pointer(&places);
}

uint64_t *heap_all_ids(struct heap *heap)
{
    uint32_t id_count = heap->reading->id_count;
    g_autofree uint32_t *ranks = read_ranks(heap);
    g_autofree uint64_t *sorted = read_column(heap, ID_VALUE, id_count, sizeof *sorted);
    if (!ranks || !sorted)
        return NULL;
    g_autofree uint64_t *ids = g_new0(uint64_t, heap->node_count);
    for (uint32_t node = 1; node < heap->node_count; node++) {
        if (ranks[node] >= id_count) {
            heap_note_damage(heap, "ids");
            return NULL;
        }
        ids[node] = sorted[ranks[node]];
    }
    return g_steal_pointer(&ids);
}
