/* The snapshot's description of its own columns and types, which differ between V8 versions. */
#include <json.h>

#include "analyzer/import/v8/snapshot.h"

#define MAX_META_BYTES (1 << 20)
#define MAX_COLUMNS 64
#define OLD_SYMBOL_TYPE 12

static struct json_object *member(struct json_object *object, const char *name)
{
    return json_object_is_type(object, json_type_object) ? json_object_object_get(object, name)
                                                         : NULL;
}

static size_t length_of(struct json_object *list)
{
    return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;
}

static struct json_object *item(struct json_object *list, size_t position)
{
    return position < length_of(list) ? json_object_array_get_idx(list, position) : NULL;
}

static const char *text_item(struct json_object *list, size_t position)
{
    const char *text = json_object_get_string(item(list, position));
    return text ? text : "";
}

static bool find_column(struct json_object *fields, const char *name, unsigned *column,
                        GError **error)
{
    for (*column = 0; *column < length_of(fields); ++*column)
        if (g_str_equal(text_item(fields, *column), name))
            return true;
    return FAIL(error, "the snapshot has no column \"%s\"", name);
}

static enum v8_node_type node_type_named(const char *name)
{
    static const char *const names[] = {
        [V8_HIDDEN] = "hidden",
        [V8_ARRAY] = "array",
        [V8_STRING] = "string",
        [V8_CONS_STRING] = "concatenated string",
        [V8_SLICED_STRING] = "sliced string",
        [V8_OBJECT] = "object",
        [V8_CODE] = "code",
        [V8_CLOSURE] = "closure",
        [V8_REGEXP] = "regexp",
        [V8_NUMBER] = "number",
        [V8_NATIVE] = "native",
        [V8_SYNTHETIC] = "synthetic",
        [V8_SYMBOL] = "symbol",
    };
    size_t type = G_N_ELEMENTS(names) - 1;
    while (type != V8_OTHER_NODE && !g_str_equal(names[type], name))
        type--;
    return type;
}

static enum v8_edge_type edge_type_named(const char *name)
{
    return g_str_equal(name, "element")    ? V8_ELEMENT
           : g_str_equal(name, "hidden")   ? V8_UNNAMED
           : g_str_equal(name, "context")  ? V8_CONTEXT
           : g_str_equal(name, "property") ? V8_PROPERTY
           : g_str_equal(name, "weak")     ? V8_WEAK
           : g_str_equal(name, "shortcut") ? V8_SHORTCUT
                                           : V8_INTERNAL;
}

static bool read_meta(struct v8_meta *meta, struct json_object *header, GError **error)
{
    struct json_object *lists = member(header, "meta");
    struct json_object *nodes = member(lists, "node_fields"), *edges = member(lists, "edge_fields");
    if (!find_column(nodes, "type", &meta->node_type, error) ||
        !find_column(nodes, "name", &meta->node_name, error) ||
        !find_column(nodes, "id", &meta->node_id, error) ||
        !find_column(nodes, "self_size", &meta->node_size, error) ||
        !find_column(nodes, "edge_count", &meta->node_edges, error) ||
        !find_column(edges, "type", &meta->edge_type, error) ||
        !find_column(edges, "name_or_index", &meta->edge_name, error) ||
        !find_column(edges, "to_node", &meta->edge_target, error))
        return false;
    find_column(nodes, "detachedness", &meta->node_detachedness, NULL);
    struct json_object *locations = member(lists, "location_fields");
    if (length_of(locations) <= MAX_COLUMNS &&
        find_column(locations, "object_index", &meta->location_node, NULL) &&
        find_column(locations, "script_id", &meta->location_script, NULL) &&
        find_column(locations, "line", &meta->location_line, NULL) &&
        find_column(locations, "column", &meta->location_column, NULL))
        meta->location_width = length_of(locations);
    meta->node_width = length_of(nodes);
    meta->edge_width = length_of(edges);
    meta->node_count = json_object_get_uint64(member(header, "node_count"));
    meta->edge_count = json_object_get_uint64(member(header, "edge_count"));

    struct json_object *node_types = item(member(lists, "node_types"), meta->node_type);
    struct json_object *edge_types = item(member(lists, "edge_types"), meta->edge_type);
    if (MAX(length_of(node_types), length_of(edge_types)) > V8_MAX_TYPES ||
        MAX(meta->node_width, meta->edge_width) > MAX_COLUMNS)
        return FAIL(error, "the snapshot has more than 64 columns or kinds of node or edge");
    for (size_t i = 0; i < length_of(node_types); i++, meta->node_type_count++) {
        meta->node_type_names[i] = g_strdup(text_item(node_types, i));
        meta->node_types[i] = node_type_named(meta->node_type_names[i]);
    }
    /* Old releases of V8 wrote symbols as type 12, but left that type out of their list. */
    if (meta->node_type_count == OLD_SYMBOL_TYPE) {
        meta->node_type_names[meta->node_type_count] = g_strdup("symbol");
        meta->node_types[meta->node_type_count++] = V8_SYMBOL;
    }
    for (size_t i = 0; i < length_of(edge_types); i++, meta->edge_type_count++)
        meta->edge_types[i] = edge_type_named(text_item(edge_types, i));
    return true;
}

bool v8_meta_parse(struct v8_meta *meta, const uint8_t *text, size_t size, GError **error)
{
    g_autofree char *copy = size <= MAX_META_BYTES ? g_strndup((const char *)text, size) : NULL;
    struct json_object *header = copy ? json_tokener_parse(copy) : NULL;
    bool ok = header ? read_meta(meta, header, error)
                     : FAIL(error, "the snapshot's header is not valid JSON");
    json_object_put(header);
    return ok;
}

void v8_meta_clear(struct v8_meta *meta)
{
    for (unsigned i = 0; i < meta->node_type_count; i++)
        g_free(meta->node_type_names[i]);
}
