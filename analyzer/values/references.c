/* The reader for a source that holds no values. An object's fields are its stored references. */
#include "analyzer/values/state.h"

struct references {
    struct heap *heap;
    struct value_type *types; /* one for each of the heap's */
    GStringChunk *names;
};

static void *open_references(struct heap *heap, struct dump *dump G_GNUC_UNUSED,
                             GError **error G_GNUC_UNUSED)
{
    struct references *references = g_new(struct references, 1);
    *references = (struct references){ heap, g_new0(struct value_type, heap->type_count),
                                       g_string_chunk_new(4096) };
    for (uint32_t type = 0; type < heap->type_count; type++)
        references->types[type].name = heap_type_title(&heap->types[type]);
    return references;
}

static void close_references(void *state)
{
    struct references *references = state;
    g_string_chunk_free(references->names);
    g_free(references->types);
    g_free(references);
}

static struct value object_at(const struct references *references, uint32_t node)
{
    return (struct value){ .kind = VALUE_OBJECT,
                           .id = heap_id(references->heap, node),
                           .type = &references->types[heap_type_of(references->heap, node)],
                           .at = node };
}

static bool locate(void *state, struct value *object)
{
    const struct references *references = state;
    uint32_t node = heap_find_id(references->heap, object->id);
    if (node != HEAP_NONE)
        *object = object_at(references, node);
    return node != HEAP_NONE;
}

static void add_field(struct references *references, uint32_t edge, const char *name,
                      GArray *fields)
{
    struct heap *heap = references->heap;
    struct value_field field = {
        .name = name,
        .value = object_at(references, heap_edge_target(heap, edge)),
        .is_static = heap_label(heap, heap_edge_label(heap, edge))->link == LINK_STATIC,
    };
    g_array_append_val(fields, field);
}

static void list_fields(void *state, const struct value *owner, GArray *fields)
{
    struct references *references = state;
    struct heap *heap = references->heap;
    struct heap_range edges = heap_edges_from(heap, owner->at);
    for (uint32_t edge = edges.first; edge < edges.end; edge++) {
        uint32_t label = heap_edge_label(heap, edge), index = heap_edge_index(heap, edge);
        const char *name = heap_label(heap, label)->name;
        if (index == HEAP_NONE) {
            add_field(references, edge, name, fields);
        } else if (label != LABEL_ELEMENT) {
            g_autofree char *in_struct = g_strdup_printf("[%u]%s", index, name + strlen("[]"));
            add_field(references, edge, g_string_chunk_insert(references->names, in_struct),
                      fields);
        }
    }

    g_autoptr(GArray) elements = heap_elements(heap, owner->at, 0, edges.end - edges.first);
    for (unsigned i = 0; i < elements->len; i++) {
        struct heap_element element = g_array_index(elements, struct heap_element, i);
        char name[16];
        g_snprintf(name, sizeof name, "[%u]", element.index);
        add_field(references, element.edge, g_string_chunk_insert(references->names, name), fields);
    }
}

const struct value_reader references_reader = {
    .open = open_references,
    .close = close_references,
    .locate = locate,
    .fields = list_fields,
};
