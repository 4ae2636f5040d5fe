#include "analyzer/analysis/heap/keepers.h"

#include "analyzer/base/order.h"

#define SEVERAL_KEEPERS (HEAP_NONE - 1)

struct keeper_part {
    uint32_t node, end;  /* it retains the nodes from `node` up to `end` */
    uint32_t first_link; /* to the other parts that it refers to, or HEAP_NONE */
    uint32_t keeper;     /* HEAP_NONE until it is contested */
    bool is_taken;
};

struct keeper_link {
    uint32_t part, next;
};

struct keepers {
    struct heap *heap;
    GArray *parts; /* in order of node */
    GArray *links;
    GArray *pending; /* the parts that a search has yet to visit */
};

static struct keeper_part *part_at(const struct keepers *keepers, uint32_t position)
{
    return &g_array_index(keepers->parts, struct keeper_part, position);
}

/* The position of the part that retains the node, or HEAP_NONE. */
static uint32_t find_part(const struct keepers *keepers, uint32_t node)
{
    uint32_t low = 0;
    for (uint32_t high = keepers->parts->len; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (part_at(keepers, middle)->end <= node)
            low = middle + 1;
        else
            high = middle;
    }
    return low < keepers->parts->len && part_at(keepers, low)->node <= node ? low : HEAP_NONE;
}

static void add_link(struct keepers *keepers, uint32_t source_node, uint32_t to)
{
    uint32_t from = find_part(keepers, source_node);
    if (from == HEAP_NONE || from == to)
        return;
    /* The links to one part are added together, so a repeated one is at the head of its list. */
    uint32_t *first = &part_at(keepers, from)->first_link;
    if (*first != HEAP_NONE && g_array_index(keepers->links, struct keeper_link, *first).part == to)
        return;
    struct keeper_link link = { to, *first };
    *first = keepers->links->len;
    g_array_append_val(keepers->links, link);
}

/* A reference from outside a part always leads to its top node, so those are all that matter. */
static void add_links_to(struct keepers *keepers, uint32_t position, enum heap_hold hold)
{
    struct heap *heap = keepers->heap;
    uint32_t node = part_at(keepers, position)->node;
    /* The best path may come by an object's reference to its class, which is not stored. */
    add_link(keepers, heap_parent(heap, node), position);

    struct heap_range incoming = heap_edges_to(heap, node), of_source = { 0 };
    for (uint32_t i = incoming.first; i < incoming.end; i++) {
        uint32_t edge = heap_incoming_edge(heap, i);
        if ((edge >= of_source.first && edge < of_source.end) ||
            heap_link_hold(heap_label(heap, heap_edge_label(heap, edge))->link) > hold)
            continue;
        uint32_t source = heap_edge_source(heap, edge);
        of_source = heap_edges_from(heap, source);
        if (state_hold(heap_state(heap, source)) <= hold)
            add_link(keepers, source, position);
    }
}

struct keepers *keepers_new(struct heap *heap, uint32_t owner, enum heap_hold hold)
{
    struct keepers *keepers = g_new(struct keepers, 1);
    *keepers = (struct keepers){
        .heap = heap,
        .parts = g_array_new(false, false, sizeof(struct keeper_part)),
        .links = g_array_new(false, false, sizeof(struct keeper_link)),
        .pending = g_array_new(false, false, sizeof(uint32_t)),
    };
    for (uint32_t node = owner + 1, end = heap_retained_end(heap, owner); node < end;) {
        struct keeper_part part = { node, heap_retained_end(heap, node), HEAP_NONE, HEAP_NONE,
                                    false };
        if (state_hold(heap_state(heap, node)) == hold)
            g_array_append_val(keepers->parts, part);
        node = part.end;
    }
    for (uint32_t position = 0; position < keepers->parts->len; position++)
        add_links_to(keepers, position, hold);
    return keepers;
}

void keepers_free(struct keepers *keepers)
{
    g_array_unref(keepers->parts);
    g_array_unref(keepers->links);
    g_array_unref(keepers->pending);
    g_free(keepers);
}

static void begin_search(struct keepers *keepers, uint32_t node)
{
    uint32_t position = find_part(keepers, node);
    if (position != HEAP_NONE)
        g_array_append_val(keepers->pending, position);
}

static struct keeper_part *next_pending(struct keepers *keepers)
{
    GArray *pending = keepers->pending;
    if (pending->len == 0)
        return NULL;
    struct keeper_part *part = part_at(keepers, g_array_index(pending, uint32_t, pending->len - 1));
    g_array_set_size(pending, pending->len - 1);
    return part;
}

static void follow_links(struct keepers *keepers, const struct keeper_part *part)
{
    for (uint32_t next = part->first_link; next != HEAP_NONE;) {
        struct keeper_link link = g_array_index(keepers->links, struct keeper_link, next);
        g_array_append_val(keepers->pending, link.part);
        next = link.next;
    }
}

uint64_t keepers_take(struct keepers *keepers, uint32_t node)
{
    uint64_t bytes = 0;
    begin_search(keepers, node);
    for (struct keeper_part *part; (part = next_pending(keepers));) {
        if (part->is_taken || part->keeper == SEVERAL_KEEPERS)
            continue;
        part->is_taken = true;
        bytes += heap_retained_bytes(keepers->heap, part->node);
        follow_links(keepers, part);
    }
    return bytes;
}

/* A part's keeper changes at most twice, so all the searches together take linear time. */
void keepers_contest(struct keepers *keepers, uint32_t node, uint32_t keeper)
{
    begin_search(keepers, node);
    for (struct keeper_part *part; (part = next_pending(keepers));) {
        if (part->keeper == keeper || part->keeper == SEVERAL_KEEPERS)
            continue;
        part->keeper = part->keeper == HEAP_NONE ? keeper : SEVERAL_KEEPERS;
        follow_links(keepers, part);
    }
}

bool keepers_can_take(const struct keepers *keepers, uint32_t node)
{
    uint32_t position = find_part(keepers, node);
    return position != HEAP_NONE && part_at(keepers, position)->keeper != SEVERAL_KEEPERS;
}

static int compare_nodes(const void *a, const void *b)
{
    return COMPARE_ASCENDING(*(const uint32_t *)a, *(const uint32_t *)b);
}

uint64_t heap_retained_by_all(struct heap *heap, GArray *nodes)
{
    uint64_t bytes = 0;
    g_array_sort(nodes, compare_nodes);
    for (uint32_t i = 0, covered_end = 0; i < nodes->len; i++) {
        uint32_t node = g_array_index(nodes, uint32_t, i);
        if (node >= covered_end) {
            bytes += heap_retained_bytes(heap, node);
            covered_end = heap_retained_end(heap, node);
        }
    }
    return bytes;
}
