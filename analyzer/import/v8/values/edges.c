/* Tells V8's kinds of edge apart again, from what analyzer/import/v8/edge_names.c stored. */
#include "analyzer/import/v8/snapshot.h"
#include "analyzer/import/v8/values/reader.h"

/* An array starts with its shape and its length. */
#define ARRAY_HEADER_SLOTS 2

static const struct heap_label *label_of(struct js_reader *reader, uint32_t label)
{
    if (!reader->labels[label])
        reader->labels[label] = heap_label(reader->heap, label);
    return reader->labels[label];
}

struct heap_range js_edges_from(struct js_reader *reader, uint32_t node)
{
    return node == HEAP_NONE ? (struct heap_range){ 0 } : heap_edges_from(reader->heap, node);
}

struct js_edge js_edge_at(struct js_reader *reader, uint32_t edge)
{
    uint32_t number = heap_edge_label(reader->heap, edge);
    if (number == LABEL_ELEMENT) {
        uint32_t index = heap_edge_index(reader->heap, edge);
        return (struct js_edge){ index == HEAP_NONE ? EDGE_UNNAMED : EDGE_INDEXED, "[]",
                                 .index = index };
    }
    const struct heap_label *label = label_of(reader, number);
    struct js_edge found = { EDGE_INTERNAL, label->name ? label->name : "",
                             .key_offset = heap_edge_key_offset(reader->heap, edge) };
    if (label->link == LINK_FIELD && !found.key_offset)
        found.kind = EDGE_PROPERTY;
    else if (g_str_equal(found.name, V8_WITHHELD_KEY))
        found.kind = EDGE_WITHHELD;
    return found;
}

/* V8 lists an object's own edges after its properties and elements, so this starts at the end. */
uint32_t js_follow(struct js_reader *reader, uint32_t node, enum js_edge_kind kind,
                   const char *name)
{
    struct heap_range edges = js_edges_from(reader, node);
    for (uint32_t edge = edges.end; edge-- > edges.first;)
        if (g_strcmp0(label_of(reader, heap_edge_label(reader->heap, edge))->name, name) == 0 &&
            js_edge_at(reader, edge).kind == kind)
            return heap_edge_target(reader->heap, edge);
    return HEAP_NONE;
}

uint64_t js_slot_count(struct js_reader *reader, uint32_t array)
{
    uint64_t slots = array == HEAP_NONE ? 0 : heap_bytes(reader->heap, array) / reader->slot_bytes;
    return slots - MIN(slots, ARRAY_HEADER_SLOTS);
}
