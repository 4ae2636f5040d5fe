/* The named parts of objects, functions and contexts. */
#include "analyzer/base/order.h"
#include "analyzer/import/v8/values/reader.h"
#include "analyzer/runtimes/runtime.h"

/* V8's edges that say nothing about the program's data. */
static const char *const bookkeeping[] = { "map",         "properties",    "elements",
                                           "shared",      "code",          "feedback_*",
                                           "initial_map", "scope_info",    "native_context",
                                           "extension",   "WeakMap value", NULL };

static void add(GArray *fields, const char *name, struct value value, bool is_internal)
{
    struct value_field field = { name, value, .is_internal = is_internal };
    g_array_append_val(fields, field);
}

static const char *keep(struct js_reader *reader, const char *name)
{
    return g_string_chunk_insert_const(reader->names, name);
}

/* Returns a new copy of the key of a property or an element, as JavaScript would write it. */
static char *key_of(struct js_reader *reader, struct js_edge edge, bool *is_index)
{
    *is_index = edge.kind == EDGE_INDEXED;
    char *name = edge.kind == EDGE_WITHHELD ? js_text_at(reader, edge.key_offset, is_index) : NULL;
    if (!*is_index)
        return name ? name : g_strdup(edge.name);
    uint32_t index = name ? (uint32_t)g_ascii_strtoll(name, NULL, 10) : edge.index;
    g_free(name);
    return g_strdup_printf("%u", index);
}

void js_add_edges(struct js_reader *reader, uint32_t node, GArray *fields)
{
    JS_EACH_EDGE(edge, reader, node)
    {
        struct js_edge found = js_edge_at(reader, edge);
        bool is_index;
        g_autofree char *key = key_of(reader, found, &is_index);
        g_autofree char *full_name = is_index ? g_strdup_printf("[%s]", key)
                                     : found.kind == EDGE_INTERNAL
                                         ? js_text_at(reader, found.key_offset, NULL)
                                         : NULL;
        add(fields, keep(reader, full_name ? full_name : key),
            js_value_of(reader, heap_edge_target(reader->heap, edge)), false);
    }
}

/* Indices have no leading zeros, so the shorter one is the smaller. */
static int compare_index_names(const void *a, const void *b)
{
    const char *first = ((const struct value_field *)a)->name;
    const char *second = ((const struct value_field *)b)->name;
    return strlen(first) != strlen(second) ? COMPARE_ASCENDING(strlen(first), strlen(second))
                                           : strcmp(first, second);
}

/* An object's edges, as three arrays of struct value_field. */
struct sorted_edges {
    GArray *elements, *properties, *internals;
};

static bool is_bookkeeping(struct js_reader *reader, const char *name, uint32_t target)
{
    return names_match(bookkeeping, name) ||
           g_str_has_prefix(heap_title(reader->heap, target), "system / NativeContext");
}

static void sort_edges(struct js_reader *reader, uint32_t node, enum js_form form,
                       const struct sorted_edges *sorted)
{
    JS_EACH_EDGE(edge, reader, node)
    {
        struct js_edge found = js_edge_at(reader, edge);
        /* V8 does not name the variables of a block, as of a loop's body. */
        if (found.kind == EDGE_UNNAMED && form == JS_CONTEXT)
            found = (struct js_edge){ EDGE_PROPERTY, .name = "(unnamed)" };
        if (found.kind == EDGE_UNNAMED || (found.kind == EDGE_INDEXED && form == JS_ARRAY))
            continue;
        uint32_t target = heap_edge_target(reader->heap, edge);
        struct value value = js_value_of(reader, target);
        if (found.kind == EDGE_INTERNAL) {
            /* A function lists its context's variables in place of the context. */
            add(sorted->internals, found.name, value,
                is_bookkeeping(reader, found.name, target) ||
                    (form == JS_FUNCTION && g_str_equal(found.name, "context")));
        } else if (found.kind == EDGE_PROPERTY) {
            bool is_prototype = g_str_equal(found.name, "__proto__");
            add(is_prototype ? sorted->internals : sorted->properties, found.name, value,
                is_prototype);
        } else {
            bool is_index;
            g_autofree char *key = key_of(reader, found, &is_index);
            bool is_prototype = g_str_equal(key, "__proto__");
            add(is_index ? sorted->elements : sorted->properties, keep(reader, key), value,
                is_prototype);
        }
    }
    g_array_sort(sorted->elements, compare_index_names);
}

/* Adds the properties, and among them, in its place, each of `names` that has no edge. */
static void add_properties(struct js_reader *reader, const GArray *properties,
                           const GPtrArray *names, GArray *fields)
{
    const struct value_field *recorded = (const void *)properties->data;
    g_autoptr(GHashTable) ends = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = names->len ? properties->len : 0; i > 0; i--)
        g_hash_table_insert(ends, (char *)recorded[i - 1].name, GUINT_TO_POINTER(i));
    unsigned next = 0;
    for (unsigned i = 0; i < names->len; i++) {
        unsigned end = GPOINTER_TO_UINT(g_hash_table_lookup(ends, names->pdata[i]));
        if (!end && !reader->has_numbers)
            add(fields, names->pdata[i], js_unknown_number(reader), false);
        for (; next < end; next++)
            g_array_append_val(fields, recorded[next]);
    }
    for (; next < properties->len; next++)
        g_array_append_val(fields, recorded[next]);
}

static void add_members(struct js_reader *reader, uint32_t node, enum js_form form, GArray *fields)
{
    g_autoptr(GArray) elements = g_array_new(false, false, sizeof(struct value_field));
    g_autoptr(GArray) properties = g_array_new(false, false, sizeof(struct value_field));
    g_autoptr(GArray) internals = g_array_new(false, false, sizeof(struct value_field));
    sort_edges(reader, node, form, &(struct sorted_edges){ elements, properties, internals });

    g_autoptr(GPtrArray) names = g_ptr_array_new();
    if (form != JS_CONTEXT && !reader->has_numbers) {
        g_ptr_array_extend(names, (GPtrArray *)js_shape_keys(reader, node), NULL, NULL);
        js_add_dictionary_keys(reader, node, names);
    }
    reader->gaps.met[GAP_VARIABLE] |= form == JS_CONTEXT && !reader->has_numbers;
    reader->gaps.met[GAP_ELEMENT] |=
        form != JS_CONTEXT && js_follow(reader, node, EDGE_INTERNAL, "elements") != HEAP_NONE &&
        (elements->len == 0 || !reader->has_numbers);
    g_array_append_vals(fields, elements->data, elements->len);
    add_properties(reader, properties, names, fields);
    g_array_append_vals(fields, internals->data, internals->len);
}

static void add_source(struct js_reader *reader, uint32_t function, GArray *fields)
{
    g_autofree char *name = js_node_name(reader, function);
    struct heap_location location = heap_location_of(reader->heap, function);
    if (name && js_follow(reader, function, EDGE_INTERNAL, "bound_function") == HEAP_NONE)
        add(fields, "name", (struct value){ VALUE_WORD, .word = keep(reader, name) }, false);
    if (location.file)
        add(fields, "script", (struct value){ VALUE_WORD, .word = location.file }, false);
    if (location.line) {
        add(fields, "line", (struct value){ VALUE_INTEGER, .integer = location.line }, false);
        add(fields, "column", (struct value){ VALUE_INTEGER, .integer = location.column }, false);
    }
}

/* Each is named by its path from the function. */
static void add_captured(struct js_reader *reader, uint32_t function, GArray *fields)
{
    uint32_t context = js_follow(reader, function, EDGE_INTERNAL, "context");
    if (context == HEAP_NONE || js_form_of_type(reader, context) != JS_CONTEXT)
        return;
    g_autoptr(GArray) variables = g_array_new(false, false, sizeof(struct value_field));
    add_members(reader, context, JS_CONTEXT, variables);
    for (unsigned i = 0; i < variables->len; i++) {
        const struct value_field *variable = &g_array_index(variables, struct value_field, i);
        g_autofree char *path = g_strconcat("context.", variable->name, NULL);
        if (!variable->is_internal)
            add(fields, keep(reader, path), variable->value, false);
    }
}

void js_add_fields(struct js_reader *reader, uint32_t node, enum js_form form, GArray *fields)
{
    if (form < JS_CONTEXT) {
        js_add_edges(reader, node, fields);
        return;
    }
    if (form == JS_FUNCTION)
        add_source(reader, node, fields);
    add_members(reader, node, form, fields);
    if (form == JS_FUNCTION)
        add_captured(reader, node, fields);
}

static uint32_t find_property(struct js_reader *reader, uint32_t node, const char *name)
{
    JS_EACH_EDGE(edge, reader, node)
    {
        struct js_edge found = js_edge_at(reader, edge);
        bool is_index;
        g_autofree char *key =
            found.kind == EDGE_WITHHELD || (found.kind == EDGE_INDEXED && g_ascii_isdigit(*name))
                ? key_of(reader, found, &is_index)
                : NULL;
        if (g_strcmp0(found.kind == EDGE_PROPERTY ? found.name : key, name) == 0)
            return heap_edge_target(reader->heap, edge);
    }
    return HEAP_NONE;
}

/* The program's own property comes before what V8 or this reader gives the same name. */
struct value js_field(struct js_reader *reader, uint32_t node, enum js_form form, const char *name)
{
    uint32_t target = find_property(reader, node, name);
    if (target != HEAP_NONE)
        return js_value_of(reader, target);
    /* This only saves time, for a query that asks millions of objects for a number. */
    if (form == JS_OBJECT && !reader->has_numbers &&
        g_ptr_array_find_with_equal_func((GPtrArray *)js_shape_keys(reader, node), name,
                                         g_str_equal, NULL))
        return js_unknown_number(reader);
    g_autoptr(GArray) fields = g_array_new(false, false, sizeof(struct value_field));
    js_add_fields(reader, node, form, fields);
    for (unsigned i = 0; i < fields->len; i++)
        if (g_str_equal(g_array_index(fields, struct value_field, i).name, name))
            return g_array_index(fields, struct value_field, i).value;
    return (struct value){ .kind = VALUE_ABSENT };
}
