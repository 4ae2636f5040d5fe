/* Finds the names of the properties that hold numbers. Those have no edge from their object, but
 * V8 lists their names elsewhere. In fast mode, objects share a shape (V8's "map"), whose
 * descriptors list the names. In dictionary mode, each object has a hash table of its own. */
#include "analyzer/import/v8/values/reader.h"

#define DESCRIPTOR_SLOTS 3 /* a name, details and a value */
#define DESCRIPTOR_VALUE 2
#define DICTIONARY_SLOTS 3 /* a name, a value and details */
#define DICTIONARY_VALUE 1
#define FEWEST_DICTIONARY_HEADER_SLOTS 5
#define MOST_DICTIONARY_HEADER_SLOTS 6
/* V8 turns an object with more properties into a dictionary. */
#define MOST_DESCRIPTORS 1024

/* The name as V8 writes it on a property's edge, or NULL if the program cannot see that key. */
static const char *name_of_key(struct js_reader *reader, uint32_t key)
{
    enum js_form form = js_form_of_type(reader, key);
    g_autofree char *name = js_node_name(
        reader, form == JS_STRING ? key : js_follow(reader, key, EDGE_INTERNAL, "name"));
    if (form == JS_SYMBOL) {
        g_autofree char *description = name;
        name = description ? g_strdup_printf("<symbol %s>", description) : g_strdup("<symbol>");
    }
    bool is_visible =
        form == JS_STRING || form == JS_SYMBOL || (form == JS_ODDBALL && name && *name == '#');
    return name && is_visible ? g_string_chunk_insert_const(reader->names, name) : NULL;
}

/* As an array's length is. It is computed, and holds nothing. */
static bool is_built_in_accessor(struct js_reader *reader, uint32_t edge)
{
    return g_str_equal(heap_title(reader->heap, heap_edge_target(reader->heap, edge)),
                       "system / AccessorInfo");
}

/* Shapes that extend one another share their descriptors, and each uses one more than its parent at
 * most. So this leaves out one for each sharer that is not an ancestor. It may leave out too many,
 * but gives no name that the object lacks. */
static unsigned count_foreign_descriptors(struct js_reader *reader, uint32_t shape,
                                          uint32_t descriptors)
{
    struct heap *heap = reader->heap;
    struct heap_range incoming = heap_edges_to(heap, descriptors);
    unsigned sharers = 0;
    for (uint32_t position = incoming.first; position < incoming.end; position++)
        sharers +=
            g_str_equal(js_edge_at(reader, heap_incoming_edge(heap, position)).name, "descriptors");
    while (sharers > 0 && js_follow(reader, shape, EDGE_INTERNAL, "descriptors") == descriptors) {
        sharers--;
        shape = js_follow(reader, shape, EDGE_INTERNAL, "back_pointer");
    }
    return sharers;
}

static GPtrArray *read_shape(struct js_reader *reader, uint32_t shape)
{
    GPtrArray *names = g_ptr_array_new();
    uint32_t descriptors = js_follow(reader, shape, EDGE_INTERNAL, "descriptors");
    if (descriptors == HEAP_NONE)
        return names;
    g_autoptr(GArray) slots =
        heap_elements(reader->heap, descriptors, 0, MOST_DESCRIPTORS * DESCRIPTOR_SLOTS);
    for (unsigned i = 0; i < slots->len; i++) {
        struct heap_element slot = g_array_index(slots, struct heap_element, i);
        if (slot.index % DESCRIPTOR_SLOTS == 0)
            g_ptr_array_add(names,
                            (char *)name_of_key(reader, heap_edge_target(reader->heap, slot.edge)));
        else if (slot.index % DESCRIPTOR_SLOTS == DESCRIPTOR_VALUE && names->len > 0 &&
                 is_built_in_accessor(reader, slot.edge))
            names->pdata[names->len - 1] = NULL;
    }
    unsigned foreign = names->len ? count_foreign_descriptors(reader, shape, descriptors) : 0;
    g_ptr_array_set_size(names, (int)(names->len - MIN(foreign, names->len)));
    while (g_ptr_array_remove(names, NULL))
        continue;
    return names;
}

const GPtrArray *js_shape_keys(struct js_reader *reader, uint32_t object)
{
    uint32_t shape = js_follow(reader, object, EDGE_INTERNAL, "map");
    GPtrArray *names = g_hash_table_lookup(reader->shape_keys, GUINT_TO_POINTER(shape));
    if (!names) {
        names = read_shape(reader, shape);
        g_hash_table_insert(reader->shape_keys, GUINT_TO_POINTER(shape), names);
    }
    return names;
}

/* The header's length differs between releases. What follows it is a power of two of entries. */
static uint64_t first_dictionary_slot(uint64_t slot_count)
{
    for (uint64_t header = FEWEST_DICTIONARY_HEADER_SLOTS;
         header <= MIN(slot_count, MOST_DICTIONARY_HEADER_SLOTS); header++)
        if ((slot_count - header) % DICTIONARY_SLOTS == 0 &&
            __builtin_popcountll((slot_count - header) / DICTIONARY_SLOTS) == 1)
            return header;
    return 0;
}

void js_add_dictionary_keys(struct js_reader *reader, uint32_t object, GPtrArray *names)
{
    struct heap *heap = reader->heap;
    uint32_t table = js_follow(reader, object, EDGE_INTERNAL, "properties");
    uint64_t first = first_dictionary_slot(js_slot_count(reader, table));
    /* In fast mode the same edge leads to an array of values, which is of another type. */
    if (!first || !g_str_equal(heap_title(heap, table), "(array)"))
        return;
    struct heap_range edges = heap_edges_from(heap, table);
    g_autoptr(GArray) slots = heap_elements(heap, table, first, edges.end - edges.first);
    const struct heap_element *slot = (const void *)slots->data;
    for (unsigned i = 0; i < slots->len; i++) {
        if ((slot[i].index - first) % DICTIONARY_SLOTS != 0 ||
            (i + 1 < slots->len && slot[i + 1].index == slot[i].index + DICTIONARY_VALUE))
            continue;
        const char *name = name_of_key(reader, heap_edge_target(heap, slot[i].edge));
        if (name)
            g_ptr_array_add(names, (char *)name);
    }
}
