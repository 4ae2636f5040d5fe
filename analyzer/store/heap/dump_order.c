#include "analyzer/store/heap/dump_order.h"

#include "analyzer/store/heap/reading.h"

#define WORD_BITS 64

struct dump_order {
    struct heap *heap;
    uint64_t *places; /* a bit for each */
    uint32_t next_word, word_count;
    uint32_t nodes[2 * WORD_BITS]; /* those that come next, whose columns are being fetched */
    unsigned next_node, node_count;
};

struct dump_order *dump_order_new(struct heap *heap)
{
    uint32_t word_count = heap->node_count / WORD_BITS + 1;
    struct dump_order order = { .heap = heap,
                                .places = g_new0(uint64_t, word_count),
                                .word_count = word_count };
    return g_memdup2(&order, sizeof order);
}

void dump_order_free(struct dump_order *order)
{
    if (order)
        g_free(order->places);
    g_free(order);
}

void dump_order_add_type(struct dump_order *order, uint32_t type)
{
    struct heap *heap = order->heap;
    const struct heap_type_totals *totals = &heap->totals[type];
    for (uint32_t i = 0; i < totals->live.count + totals->unreachable.count; i++) {
        uint32_t place = heap_place_of(heap, heap_instance(heap, totals->first_instance + i));
        order->places[place / WORD_BITS] |= UINT64_C(1) << place % WORD_BITS;
    }
}

static void take_nodes(struct dump_order *order)
{
    struct heap *heap = order->heap;
    order->next_node = order->node_count = 0;
    for (; order->node_count < WORD_BITS && order->next_word < order->word_count;
         order->next_word++)
        for (uint64_t bits = order->places[order->next_word]; bits; bits &= bits - 1) {
            uint64_t node =
                heap_get(heap, PLACE_NODE, order->next_word * WORD_BITS + __builtin_ctzll(bits));
            if (node < heap->node_count)
                order->nodes[order->node_count++] = node;
            else
                heap_note_damage(heap, "references");
        }

    static const enum heap_column by_node[] = { NODE_TYPE, NODE_PLACE, NODE_BYTES, NODE_RETAINED };
    for (size_t i = 0; i < G_N_ELEMENTS(by_node); i++)
        if (heap->reading->readers[by_node[i]])
            column_prefetch(heap->reading->readers[by_node[i]], order->nodes, order->node_count);
}

uint32_t dump_order_next(struct dump_order *order)
{
    if (order->next_node == order->node_count)
        take_nodes(order);
    return order->next_node < order->node_count ? order->nodes[order->next_node++] : HEAP_NONE;
}
