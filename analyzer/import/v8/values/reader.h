/* Reads JavaScript values from a V8 snapshot that has been imported.
 *
 * The graph comes from the store, so nothing is parsed again. Only texts come from the file: those
 * of strings and numbers, and the names and indices that the import withheld. A snapshot leaves out
 * a good deal, as docs/node.md lists. The reader notes each kind of gap that it meets. */
#pragma once

#include "analyzer/import/value_reader.h"

/* What a node is to JavaScript. */
enum js_form {
    JS_SYSTEM,  /* V8's or the embedder's own, and shown by its edges */
    JS_ODDBALL, /* may be true, false, null or undefined; else it is as JS_SYSTEM */
    JS_STRING,
    JS_CONS_STRING,
    JS_SLICED_STRING,
    JS_NUMBER,
    JS_BIGINT,
    JS_SYMBOL,
    JS_CONTEXT, /* the variables that the closures of one scope share */
    JS_OBJECT,
    JS_FUNCTION,
    JS_REGEXP,
    JS_ARRAY,
    JS_MAP,
    JS_SET,
    JS_WEAK_MAP,
    JS_WEAK_SET,
    JS_FORM_COUNT,
};

enum js_gap {
    GAP_NUMBER,
    GAP_VARIABLE,
    GAP_ARRAY,
    GAP_ELEMENT,
    GAP_TABLE,
    GAP_BIGINT,
    GAP_CUT,
    GAP_SLICE,
    GAP_EMOJI,
    GAP_COUNT,
};

struct js_gaps {
    bool met[GAP_COUNT];
};

/* A value's `at` is its node. */
struct js_type {
    struct value_type type;
    enum js_form form;
};

/* An element of an array, or an entry of a table. */
struct js_entry {
    uint64_t index;      /* first, for radix_sort */
    uint32_t key, value; /* nodes, or HEAP_NONE for what leaves no edge */
};

struct js_reader {
    struct heap *heap;
    struct dump *dump;
    enum { JS_UTF8, JS_UTF16_LITTLE, JS_UTF16_BIG } encoding;
    unsigned slot_bytes; /* 4 with compressed pointers, as in Chrome; else 8 */
    bool has_numbers;    /* the snapshot was taken with numeric values exposed */
    struct js_gaps gaps;

    enum js_form *forms;              /* of each of the heap's types, as far as the type tells */
    GHashTable *types;                /* one of those types and a form, to a struct js_type */
    const struct heap_label **labels; /* those that have been read */
    GStringChunk *names;
    GHashTable *oddballs;    /* a node to its struct value, which is VALUE_ABSENT if it is none */
    GHashTable *shape_forms; /* a shape to the form of its objects */
    GHashTable *shape_keys;  /* a shape to a GPtrArray of its properties' names */
    GHashTable *long_lists;  /* a node to its GArray of struct js_entry */
    GArray *short_list;      /* the last one that was too short to keep there */
    uint32_t short_list_owner;
};

static inline enum js_form js_form_of_type(const struct js_reader *reader, uint32_t node)
{
    return reader->forms[heap_type_of(reader->heap, node)];
}

/* edges.c. Where a function takes or gives a node, HEAP_NONE stands for none. */

enum js_edge_kind {
    EDGE_PROPERTY, /* or a context's variable */
    EDGE_WITHHELD, /* a property or an element, whose key is in the file */
    EDGE_INDEXED,  /* an element, or a slot of one of V8's arrays */
    EDGE_INTERNAL,
    EDGE_UNNAMED,
};

struct js_edge {
    enum js_edge_kind kind;
    const char *name;    /* the label's, and never NULL */
    uint32_t index;      /* if EDGE_INDEXED */
    uint64_t key_offset; /* of its full name in the file, or 0 */
};

#define JS_EACH_EDGE(edge, reader, node)                                                        \
    for (struct heap_range edge##s = js_edges_from(reader, node); edge##s.end; edge##s.end = 0) \
        for (uint32_t edge = edge##s.first; (edge) < edge##s.end; (edge)++)

struct heap_range js_edges_from(struct js_reader *reader, uint32_t node);
struct js_edge js_edge_at(struct js_reader *reader, uint32_t edge);
/* Where the node's edge of that name leads. `kind` is EDGE_INTERNAL or EDGE_PROPERTY. */
uint32_t js_follow(struct js_reader *reader, uint32_t node, enum js_edge_kind kind,
                   const char *name);
/* The number of slots in one of V8's arrays. */
uint64_t js_slot_count(struct js_reader *reader, uint32_t array);

/* texts.c */

/* Returns a new copy of the string or number at `offset`, or NULL if the file has none there.
 * `is_number` may be NULL. */
char *js_text_at(struct js_reader *reader, uint64_t offset, bool *is_number);
char *js_node_name(struct js_reader *reader, uint32_t node);
/* As the value reader's `text`, for a string of any form. */
uint64_t js_string_text(struct js_reader *reader, uint32_t node, uint64_t limit, GString *text);

/* scalars.c */

/* A reference to the node, or its value if it is a constant that takes no room of its own. */
struct value js_value_of(struct js_reader *reader, uint32_t node);
/* The value of a node that is not an object to JavaScript, or else VALUE_ABSENT. */
struct value js_scalar_of(struct js_reader *reader, uint32_t node);
/* A number that is not in the file. */
struct value js_unknown_number(struct js_reader *reader);

/* entries.c */

/* Tells an array and each kind of collection from other objects, also in a subclass. */
enum js_form js_form_of_object(struct js_reader *reader, uint32_t node);
/* Of struct js_entry. It lasts until the next call. */
const GArray *js_entries_of(struct js_reader *reader, uint32_t node, enum js_form form);

/* shapes.c */

/* The names of all properties of an object in fast mode, in order, with or without an edge. */
const GPtrArray *js_shape_keys(struct js_reader *reader, uint32_t object);
/* For an object in dictionary mode, appends the names whose values may have left no edge. */
void js_add_dictionary_keys(struct js_reader *reader, uint32_t object, GPtrArray *names);

/* fields.c. These append to an array of struct value_field. */

void js_add_fields(struct js_reader *reader, uint32_t node, enum js_form form, GArray *fields);
void js_add_edges(struct js_reader *reader, uint32_t node, GArray *fields);
struct value js_field(struct js_reader *reader, uint32_t node, enum js_form form, const char *name);

/* summaries.c */

/* As the value reader's `summarise`. */
bool js_summarise(struct js_reader *reader, uint32_t node, enum js_form form, uint64_t limit,
                  GString *text);
/* One more than the greatest index that has an edge. `is_exact` says whether that is its length. */
uint64_t js_array_length(struct js_reader *reader, uint32_t array, bool *is_exact);
