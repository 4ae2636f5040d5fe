#include "analyzer/store/heap/prefetch.h"

#include "analyzer/store/heap/reading.h"

static void prefetch(struct heap *heap, enum heap_column column, const uint32_t *rows, size_t count)
{
    struct column_reader *reader = heap_reader(heap, column);
    if (reader)
        column_prefetch(reader, rows, count);
}

/* Gives each row's value in the column. One that cannot be read is left for the caller's
 * own read to report. */
static void follow(struct heap *heap, enum heap_column column, const uint32_t *rows,
                   uint32_t *values, size_t count)
{
    struct column_reader *reader = heap_reader(heap, column);
    uint64_t value;

    for (size_t i = 0; i < count; i++)
        values[i] = reader && column_get(reader, rows[i], &value, NULL) ? (uint32_t)value : 0;
}

void heap_prefetch_figures(struct heap *heap, const uint32_t *nodes, size_t count)
{
    static const enum heap_column columns[] = { NODE_TYPE, NODE_STATE, NODE_BYTES, NODE_RETAINED };

    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        prefetch(heap, columns[i], nodes, MIN(count, HEAP_PREFETCH_NODES));
}

/* Each step's rows come from the step before, so the steps of the two chains take turns. */
void heap_prefetch_links(struct heap *heap, const uint32_t *nodes, size_t count,
                         enum heap_prefetch_more more)
{
    uint32_t places[HEAP_PREFETCH_NODES], ranks[HEAP_PREFETCH_NODES], owners[HEAP_PREFETCH_NODES];

    count = MIN(count, HEAP_PREFETCH_NODES);
    prefetch(heap, NODE_PLACE, nodes, count);
    prefetch(heap, NODE_DOMINATOR, nodes, count);

    follow(heap, NODE_PLACE, nodes, places, count);
    prefetch(heap, PLACE_ID_RANK, places, count);
    prefetch(heap, PLACE_FIRST_INCOMING, places, count);
    follow(heap, NODE_DOMINATOR, nodes, owners, count);
    prefetch(heap, NODE_PLACE, owners, count);

    follow(heap, PLACE_ID_RANK, places, ranks, count);
    prefetch(heap, ID_VALUE, ranks, count);
    follow(heap, NODE_PLACE, owners, owners, count);
    if (more == PREFETCH_DOMINATOR_ID) {
        prefetch(heap, PLACE_ID_RANK, owners, count);
        prefetch(heap, PLACE_FIRST_EDGE, places, count);
        follow(heap, PLACE_ID_RANK, owners, owners, count);
        prefetch(heap, ID_VALUE, owners, count);
    } else {
        prefetch(heap, PLACE_FIRST_EDGE, owners, count);
        follow(heap, PLACE_FIRST_INCOMING, places, places, count);
        prefetch(heap, EDGE_BY_TARGET, places, count);
        follow(heap, EDGE_BY_TARGET, places, places, count);
        prefetch(heap, EDGE_LABEL, places, count);
    }
}

/* As heap_get for each row. Rows that follow each other mostly share a chunk. */
static void gather(struct heap *heap, enum heap_column column, const uint32_t *rows, size_t count,
                   uint64_t *values)
{
    for (size_t i = 0; i < count;) {
        struct column_reader *reader = heap_reader(heap, column);
        const struct decoded_chunk *cached = reader ? column_peek(reader, rows[i]) : NULL;
        if (!cached) {
            values[i] = heap_get(heap, column, rows[i]);
            i++;
            continue;
        }
        struct decoded_chunk chunk = *cached;
        for (; i < count && rows[i] - chunk.first_row < chunk.row_count; i++)
            values[i] = (uint64_t)decoded_value(&chunk, rows[i] - chunk.first_row);
    }
}

void heap_sort_keys(struct heap *heap, enum heap_sort_key key, const uint32_t *nodes, size_t count,
                    uint64_t *keys)
{
    static const enum heap_column columns[] = { [HEAP_KEY_ID] = PLACE_ID_RANK,
                                                [HEAP_KEY_REFERENCES_IN] = PLACE_FIRST_INCOMING,
                                                [HEAP_KEY_REFERENCES_OUT] = PLACE_FIRST_EDGE };
    if (key == HEAP_KEY_RETAINED) {
        gather(heap, NODE_RETAINED, nodes, count, keys);
        return;
    }
    enum heap_column column = columns[key];
    for (size_t first = 0; first < count; first += HEAP_PREFETCH_NODES) {
        uint32_t places[HEAP_PREFETCH_NODES];
        size_t batch = MIN(count - first, HEAP_PREFETCH_NODES);
        follow(heap, NODE_PLACE, nodes + first, places, batch);
        prefetch(heap, column, places, batch);
        for (size_t i = 0; i < batch; i++) {
            uint64_t value = heap_get(heap, column, places[i]);
            if (key == HEAP_KEY_ID)
                keys[first + i] = value;
            else if (places[i] + 1 < heap->node_count)
                keys[first + i] = heap_get(heap, column, places[i] + 1) - value;
            else
                keys[first + i] = heap->edge_count - value;
        }
    }
}
