/* Numbers, symbols, and true, false, null and undefined, which V8 calls oddballs. */
#include <math.h>

#include "analyzer/import/v8/values/reader.h"

#define LARGEST_EXACT_INTEGER 9007199254740992.0
#define MOST_SYMBOL_CHARACTERS 1024

static const struct value_type number_type = { .name = "(number)" };
static const struct value_type boolean_type = { .name = "(boolean)" };
static const struct value_type null_type = { .name = "(null)" };
static const struct value_type undefined_type = { .name = "(undefined)" };

static struct value constant_named(const char *name)
{
    if (g_strcmp0(name, "true") == 0 || g_strcmp0(name, "false") == 0)
        return (struct value){ VALUE_BOOLEAN, .integer = *name == 't', .type = &boolean_type };
    if (g_strcmp0(name, "undefined") == 0)
        return (struct value){ VALUE_WORD, .word = "undefined", .type = &undefined_type };
    return (struct value){ .kind = g_strcmp0(name, "null") == 0 ? VALUE_NULL : VALUE_ABSENT,
                           .type = &null_type };
}

/* Newer releases of V8 name the node by its value. Older ones give it a first edge to that word. */
static struct value read_oddball(struct js_reader *reader, uint32_t node)
{
    g_autofree char *name = js_node_name(reader, node);
    if (g_strcmp0(name, "system / Oddball") != 0)
        return constant_named(name);
    JS_EACH_EDGE(edge, reader, node)
    {
        uint32_t target = heap_edge_target(reader->heap, edge);
        g_autofree char *word =
            js_form_of_type(reader, target) == JS_STRING ? js_node_name(reader, target) : NULL;
        if (word)
            return constant_named(word);
    }
    return (struct value){ .kind = VALUE_ABSENT };
}

static struct value oddball_of(struct js_reader *reader, uint32_t node)
{
    struct value *known = g_hash_table_lookup(reader->oddballs, GUINT_TO_POINTER(node));
    if (!known) {
        known = g_new(struct value, 1);
        *known = read_oddball(reader, node);
        g_hash_table_insert(reader->oddballs, GUINT_TO_POINTER(node), known);
    }
    return *known;
}

struct value js_unknown_number(struct js_reader *reader)
{
    reader->gaps.met[GAP_NUMBER] |= !reader->has_numbers;
    return (struct value){ .kind = VALUE_UNKNOWN, .type = &number_type };
}

static struct value number_of(struct js_reader *reader, uint32_t node)
{
    g_autofree char *text = js_node_name(reader, js_follow(reader, node, EDGE_INTERNAL, "value"));
    if (!text)
        return js_unknown_number(reader);
    char *end;
    double number = g_ascii_strtod(text, &end);
    if (end == text || *end)
        return js_unknown_number(reader);
    if (fabs(number) <= LARGEST_EXACT_INTEGER && number == trunc(number))
        return (struct value){ VALUE_INTEGER, .integer = (int64_t)number, .type = &number_type };
    return (struct value){ VALUE_DOUBLE, .real = number, .type = &number_type };
}

static struct value symbol_of(struct js_reader *reader, uint32_t node)
{
    g_autoptr(GString) text = g_string_new("Symbol(");
    uint32_t name = js_follow(reader, node, EDGE_INTERNAL, "name");
    if (name != HEAP_NONE &&
        js_string_text(reader, name, MOST_SYMBOL_CHARACTERS, text) > MOST_SYMBOL_CHARACTERS)
        g_string_append(text, "…");
    g_string_append_c(text, ')');
    return (struct value){ VALUE_WORD,
                           .word = g_string_chunk_insert_const(reader->names, text->str) };
}

struct value js_scalar_of(struct js_reader *reader, uint32_t node)
{
    switch (js_form_of_type(reader, node)) {
    case JS_ODDBALL:
        return oddball_of(reader, node);
    case JS_NUMBER:
        return number_of(reader, node);
    case JS_SYMBOL:
        return symbol_of(reader, node);
    case JS_BIGINT:
        reader->gaps.met[GAP_BIGINT] = true;
        return (struct value){ .kind = VALUE_UNKNOWN };
    default:
        return (struct value){ .kind = VALUE_ABSENT };
    }
}

struct value js_value_of(struct js_reader *reader, uint32_t node)
{
    if (node == HEAP_NONE)
        return (struct value){ .kind = VALUE_UNKNOWN };
    enum js_form form = js_form_of_type(reader, node);
    if (form == JS_ODDBALL || (form == JS_NUMBER && heap_bytes(reader->heap, node) == 0)) {
        struct value constant = js_scalar_of(reader, node);
        if (constant.kind != VALUE_ABSENT)
            return constant;
    }
    return (struct value){ VALUE_OBJECT, .id = heap_id(reader->heap, node), .at = node };
}
