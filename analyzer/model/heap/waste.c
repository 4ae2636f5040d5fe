#include "analyzer/model/heap/waste.h"

#include "analyzer/base/hash.h"
#include "analyzer/base/order.h"

#define PREFETCH_DISTANCE 16

static inline size_t first_slot(uint64_t hash, unsigned slot_bits)
{
    return hash_spread(hash) >> (64 - slot_bits);
}

static bool same_contents(const struct heap_graph *graph, const struct heap_contents *a,
                          const struct heap_contents *b)
{
    return a->hash == b->hash && graph->types[a->node] == graph->types[b->node] &&
           heap_graph_bytes(graph, a->node) == heap_graph_bytes(graph, b->node);
}

uint32_t heap_waste_group_contents(struct heap_builder *builder, const struct heap_graph *graph)
{
    struct heap_contents *all = (struct heap_contents *)builder->contents->data;
    size_t count = builder->contents->len;
    unsigned slot_bits = g_bit_storage(count + count / 2);
    size_t mask = ((size_t)1 << slot_bits) - 1;
    FLAT_AUTO uint32_t *slots = FLAT_NEW0(uint32_t, mask + 1); /* a position in `all` + 1 */
    uint32_t group_count = 0;

    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            flat_prefetch(&slots[first_slot(all[i + PREFETCH_DISTANCE].hash, slot_bits)]);
        if (state_hold(graph->states[all[i].node]) == HOLD_UNREACHABLE)
            continue;
        size_t slot = first_slot(all[i].hash, slot_bits);
        while (slots[slot] && !same_contents(graph, &all[slots[slot] - 1], &all[i]))
            slot = (slot + 1) & mask;
        if (!slots[slot]) {
            slots[slot] = i + 1;
            continue;
        }
        struct heap_contents *first = &all[slots[slot] - 1];
        if (!first->group)
            first->group = ++group_count;
        all[i].group = first->group;
    }
    return group_count;
}

/* A row of waste in the making. */
struct pile {
    uint64_t wasted_bytes;
    uint32_t count, example;
    uint32_t source; /* the example's position in `contents`, or the pile's in its array */
};

static int compare_piles(const void *a, const void *b)
{
    const struct pile *left = a, *right = b;
    if (left->wasted_bytes != right->wasted_bytes)
        return COMPARE_DESCENDING(left->wasted_bytes, right->wasted_bytes);
    return COMPARE_ASCENDING(left->example, right->example);
}

/* Moves the piles that are worth a row to the front, largest first, and returns their number. */
static size_t rank_piles(struct pile *piles, size_t count, uint64_t *total_bytes)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        *total_bytes += piles[i].wasted_bytes;
        if (piles[i].wasted_bytes)
            piles[kept++] = piles[i];
    }
    qsort(piles, kept, sizeof *piles, compare_piles);
    return MIN(kept, MAX_WASTE_ROWS);
}

static struct heap_waste *add_row(struct heap_digest *digest, const struct ordered_heap *heap,
                                  enum waste_kind kind, const struct pile *pile)
{
    struct heap_waste row = { .kind = kind,
                              .example = pile->example,
                              .type = heap->types[pile->example],
                              .count = pile->count,
                              .wasted_bytes = pile->wasted_bytes };
    g_array_append_val(digest->waste, row);
    return &g_array_index(digest->waste, struct heap_waste, digest->waste->len - 1);
}

/* Where a string keeps its text in an array of its own, as in Java, the copy is the pair. So each
 * group has two piles: bare objects, and such strings. */
static void find_duplicates(struct heap_digest *digest, const struct ordered_heap *heap,
                            const struct heap_builder *builder, uint32_t group_count)
{
    FLAT_AUTO struct pile *piles = FLAT_NEW0(struct pile, 2 * (size_t)group_count);
    for (uint32_t i = 0; i < builder->contents->len; i++) {
        struct heap_contents contents = g_array_index(builder->contents, struct heap_contents, i);
        if (!contents.group)
            continue;
        uint32_t node = heap->positions[contents.node], owner = heap->dominators[node];
        bool in_string = heap->type_list[heap->types[node]].kind == KIND_ARRAY &&
                         heap->type_list[heap->types[owner]].kind == KIND_STRING;
        struct pile *pile = &piles[2 * (size_t)(contents.group - 1) + in_string];
        /* The first copy is often the original, so the example is from the later half. */
        if ((pile->count & (pile->count - 1)) == 0) {
            pile->example = in_string ? owner : node;
            pile->source = i;
        }
        if (pile->count > 0)
            pile->wasted_bytes +=
                ordered_bytes(heap, node) + (in_string ? ordered_bytes(heap, owner) : 0);
        pile->count++;
    }

    size_t kept =
        rank_piles(piles, 2 * (size_t)group_count, &digest->wasted_bytes[WASTE_DUPLICATES]);
    for (size_t i = 0; i < kept; i++) {
        struct heap_waste *row = add_row(digest, heap, WASTE_DUPLICATES, &piles[i]);
        if (builder->read_value)
            row->value = builder->read_value(builder->value_context, piles[i].source);
    }
}

static void find_sparse_arrays(struct heap_digest *digest, const struct ordered_heap *heap,
                               const GArray *arrays, uint32_t route_count)
{
    FLAT_AUTO struct pile *piles = FLAT_NEW0(struct pile, route_count);
    FLAT_AUTO struct heap_slots *sums = FLAT_NEW0(struct heap_slots, route_count);
    for (uint32_t i = 0; i < arrays->len; i++) {
        struct heap_slots slots = g_array_index(arrays, struct heap_slots, i);
        uint32_t node = heap->positions[slots.node], route = heap->routes[node];
        if (node >= heap->reachable_count)
            continue;
        struct pile *pile = &piles[route];
        if (pile->count++ == 0 || ordered_bytes(heap, node) > ordered_bytes(heap, pile->example))
            pile->example = node;
        pile->source = route;
        pile->wasted_bytes += (slots.length - slots.used) * slots.slot_bytes;
        sums[route].length += slots.length;
        sums[route].used += slots.used;
    }

    size_t kept = rank_piles(piles, route_count, &digest->wasted_bytes[WASTE_SPARSE]);
    for (size_t i = 0; i < kept; i++) {
        struct heap_waste *row = add_row(digest, heap, WASTE_SPARSE, &piles[i]);
        row->slots = sums[piles[i].source].length;
        row->used_slots = sums[piles[i].source].used;
    }
}

void heap_waste_find(struct heap_digest *digest, const struct ordered_heap *heap,
                     const struct heap_builder *builder, uint32_t group_count, uint32_t route_count)
{
    find_duplicates(digest, heap, builder, group_count);
    find_sparse_arrays(digest, heap, builder->slots, route_count);
}
