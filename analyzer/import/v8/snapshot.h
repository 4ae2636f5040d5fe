/* A V8 heap snapshot while it is read. Its strings come last, so nodes and edges go into the
 * builder with raw types and string numbers, and are named afterwards. */
#pragma once

#include "analyzer/import/heap_import.h"

#define V8_ROOT_NODE 1u /* the builder's number for the snapshot's first node */

/* The node and edge types that are treated in their own way. */
enum v8_node_type {
    V8_OTHER_NODE,
    V8_HIDDEN,
    V8_ARRAY,
    V8_STRING,
    V8_CONS_STRING,
    V8_SLICED_STRING,
    V8_OBJECT,
    V8_CODE,
    V8_CLOSURE,
    V8_REGEXP,
    V8_NUMBER,
    V8_NATIVE,
    V8_SYNTHETIC,
    V8_SYMBOL,
};

enum v8_edge_type {
    V8_INTERNAL,
    V8_CONTEXT,
    V8_PROPERTY,
    V8_WEAK,
    V8_SHORTCUT,
    V8_ELEMENT,
    V8_UNNAMED, /* the file calls it "hidden": a field of one of V8's own objects */
};

#define V8_WITHHELD_KEY "[key]"
/* In the name of an edge to a WeakMap's value. */
#define V8_WEAK_MAP_MARK "part of key"

/* A raw label is a string's number and an edge type. */
#define V8_EDGE_TYPE_BITS 3
#define V8_MAX_STRINGS (1u << (32 - V8_EDGE_TYPE_BITS))
#define V8_MAX_TYPES 64

struct v8_meta {
    uint64_t node_count, edge_count;
    unsigned node_width, edge_width;
    /* Columns. */
    unsigned node_type, node_name, node_id, node_size, node_edges;
    unsigned edge_type, edge_name, edge_target;
    unsigned node_detachedness; /* `node_width` if the snapshot has no such column */
    unsigned location_width;    /* 0 if the snapshot has no locations that we can read */
    unsigned location_node, location_script, location_line, location_column;

    unsigned node_type_count, edge_type_count;
    char *node_type_names[V8_MAX_TYPES];
    enum v8_node_type node_types[V8_MAX_TYPES];
    enum v8_edge_type edge_types[V8_MAX_TYPES];
};

/* Where a closure's function is defined. Lines and columns count from 0. */
struct v8_location {
    uint32_t node, script, line, column;
};

struct v8_snapshot {
    const struct input *input;
    bool keep_values;
    bool was_utf16; /* `input` is then the file's conversion to UTF-8 */
    struct v8_meta meta;
    /* Until they are named, its `types` are name numbers, `states` raw types, and `labels` raw. */
    struct heap_builder *heap;
    GArray *string_offsets;     /* of size_t */
    GArray *edge_marks;         /* of struct scan_mark, for the list of edges */
    GArray *keyed_elements;     /* of size_t: the edges whose indices are withheld, in order */
    GArray *content_names;      /* of uint32_t, for the values of duplicate strings */
    GHashTable *declared_names; /* see declared.h */
    GArray *locations;          /* of struct v8_location */
    size_t early_locations_at;  /* the offset of that list, if it came before the nodes */
    uint32_t greatest_name;
    const char *fault;
};

/* Parses the text of the "snapshot" member. Clear the result also after a failure. */
bool v8_meta_parse(struct v8_meta *meta, const uint8_t *text, size_t size, GError **error);
void v8_meta_clear(struct v8_meta *meta);

/* Returns a new copy of a string, or NULL if the file was cut short before it. */
char *v8_string(const struct v8_snapshot *snapshot, uint32_t number);

/* Compares a string with a text that needs no escapes in JSON, without copying it. */
static inline bool v8_string_is(const struct v8_snapshot *snapshot, uint32_t number,
                                const char *text)
{
    if (number >= snapshot->string_offsets->len)
        return false;
    size_t start = g_array_index(snapshot->string_offsets, size_t, number) + 1;
    size_t length = strlen(text);
    const uint8_t *found = snapshot->input->data + start;
    return length < snapshot->input->size - start && found[length] == '"' &&
           memcmp(found, text, length) == 0;
}

/* Returns the value of a string of digits, as are the names of a large table's millions of slots.
 * Any other string gives HEAP_NONE. */
uint32_t v8_string_as_number(const struct v8_snapshot *snapshot, uint32_t number);

/* Takes rows of the list "locations", once the nodes have been read. */
void v8_take_locations(void *context, const uint64_t *row, size_t count);

/* Note where values can be read again from the file. The first needs the nodes' own names, and the
 * second follows v8_name_edges. A key's number is that of its string, or for an element whose index
 * is withheld, the number of strings plus its position in `keyed_elements`. */
void v8_note_name_offsets(const struct v8_snapshot *snapshot);
void v8_note_index_offsets(const struct v8_snapshot *snapshot);

/* Call these in this order, because each reads raw values that the next one replaces. */
void v8_locate_functions(struct v8_snapshot *snapshot);
void v8_find_detached_nodes(struct v8_snapshot *snapshot);
void v8_name_edges(struct v8_snapshot *snapshot);
void v8_name_nodes(struct v8_snapshot *snapshot);
