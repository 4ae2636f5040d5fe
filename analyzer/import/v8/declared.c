#include "analyzer/import/v8/declared.h"

#include "analyzer/import/v8/graph.h"

struct name_search {
    struct v8_snapshot *snapshot;
    uint8_t *seen_nodes;
    GArray *pending; /* of uint32_t: parts of compiled functions that are still to be read */
};

/* Returns true the first time that it is called for a node. */
static bool first_visit(struct name_search *search, uint32_t node)
{
    bool is_first = node != HEAP_ROOT && !(search->seen_nodes[node / 8] & 1 << node % 8);
    search->seen_nodes[node / 8] |= 1 << node % 8;
    return is_first;
}

static void declare_string(struct name_search *search, uint32_t number)
{
    char *name = v8_string(search->snapshot, number);
    if (name)
        g_hash_table_add(search->snapshot->declared_names, name);
}

static void declare_name_of(struct name_search *search, uint32_t node)
{
    declare_string(search, v8_name_of(search->snapshot, node));
}

static void declare_if_string(struct name_search *search, uint32_t node)
{
    if (v8_type_of(search->snapshot, node) == V8_STRING && first_visit(search, node))
        declare_name_of(search, node);
}

static bool is_function_record(const struct v8_snapshot *snapshot, uint32_t node)
{
    return v8_type_of(snapshot, node) == V8_CODE &&
           (v8_follow(snapshot, node, V8_INTERNAL, "name_or_scope_info") ||
            v8_script_of(snapshot, node));
}

/* Text that `eval` or `new Function` compiled may have been built from data. Such a script refers
 * to the function that compiled it. Bundlers use `eval` too, but they give each script a URL. */
static bool is_generated(const struct v8_snapshot *snapshot, uint32_t script)
{
    bool has_caller = false, has_url = false;
    V8_EACH_EDGE (edge, snapshot, script) {
        uint32_t target = v8_edge_target(snapshot, edge);
        has_caller |= is_function_record(snapshot, target);
        has_url |= v8_type_of(snapshot, target) == V8_STRING &&
                   !v8_string_is(snapshot, v8_name_of(snapshot, target), "") &&
                   (v8_edge_type(snapshot, edge) == V8_UNNAMED ||
                    v8_string_is(snapshot, v8_edge_name(snapshot, edge), "source_url"));
    }
    return has_caller && !has_url && v8_follow(snapshot, script, V8_INTERNAL, "source");
}

static bool is_identifier_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '$' || byte == '#' || (byte & 0x80);
}

/* V8 discards the bytecode of a function that has not run for a while, and its constants with it.
 * The snapshot also has the first 1,024 characters of each script, which outlast that. */
static void declare_words_of_source(struct name_search *search, uint32_t script)
{
    const struct v8_snapshot *snapshot = search->snapshot;
    uint32_t source = v8_follow(snapshot, script, V8_INTERNAL, "source");
    g_autofree char *text = source ? v8_string(snapshot, v8_name_of(snapshot, source)) : NULL;
    for (const char *start = text, *at = text; at && *at; at++) {
        if (is_identifier_byte(*at))
            continue;
        if (at > start)
            g_hash_table_add(snapshot->declared_names, g_strndup(start, at - start));
        start = at + 1;
    }
}

/* Declares the strings in a function's bytecode, constants, literals and scopes. The walk never
 * reaches what the function learned while it ran, such as the keys in its inline caches: those
 * hang from its closures, and not from its record. */
static void declare_constants(struct name_search *search, uint32_t function, uint32_t script)
{
    const struct v8_snapshot *snapshot = search->snapshot;
    g_array_append_val(search->pending, function);
    while (search->pending->len > 0) {
        uint32_t node = g_array_index(search->pending, uint32_t, search->pending->len - 1);
        g_array_set_size(search->pending, search->pending->len - 1);
        V8_EACH_EDGE (edge, snapshot, node) {
            uint32_t target = v8_edge_target(snapshot, edge);
            enum v8_node_type type = v8_type_of(snapshot, target);
            if (v8_edge_type(snapshot, edge) == V8_WEAK || target == script)
                continue;
            declare_if_string(search, target);
            if ((type == V8_CODE || type == V8_ARRAY) && first_visit(search, target) &&
                !is_function_record(snapshot, target))
                g_array_append_val(search->pending, target);
        }
    }
}

static void read_function(struct name_search *search, uint32_t function,
                          GHashTable *generated_scripts)
{
    uint32_t script = v8_script_of(search->snapshot, function);
    if (first_visit(search, script)) {
        if (is_generated(search->snapshot, script))
            g_hash_table_add(generated_scripts, GUINT_TO_POINTER(script));
        else
            declare_words_of_source(search, script);
    }
    if (g_hash_table_contains(generated_scripts, GUINT_TO_POINTER(script)))
        return;
    declare_name_of(search, function);
    declare_constants(search, function, script);
}

/* Whether a node holds names that were compiled into V8, Node or the browser. */
static bool is_runtime_table(const struct v8_snapshot *snapshot, uint32_t node)
{
    uint32_t name = v8_name_of(snapshot, node);
    if (v8_type_of(snapshot, node) == V8_SYNTHETIC)
        return v8_string_is(snapshot, name, "(Read-only roots)") ||
               v8_string_is(snapshot, name, "(Eternal handles)");
    return v8_string_is(snapshot, name, "system / FunctionTemplateInfo") ||
           v8_string_is(snapshot, name, "system / AccessorInfo");
}

static void read_runtime_table(struct name_search *search, uint32_t table)
{
    const struct v8_snapshot *snapshot = search->snapshot;
    V8_EACH_EDGE (edge, snapshot, table) {
        uint32_t target = v8_edge_target(snapshot, edge);
        enum v8_node_type type = v8_type_of(snapshot, target);
        declare_if_string(search, target);
        /* A private symbol has the type "hidden". */
        if (v8_type_of(snapshot, table) == V8_SYNTHETIC && (type == V8_SYMBOL || type == V8_HIDDEN))
            declare_if_string(search, v8_follow(snapshot, target, V8_INTERNAL, "name"));
    }
}

/* The runtime gives these tags to its own objects, and keeps them in none of its tables. */
static void declare_built_in_tags(struct v8_snapshot *snapshot)
{
    g_auto(GStrv) tags = g_strsplit(
        "Async-from-Sync Iterator,AsyncFunction,AsyncGenerator,AsyncGeneratorFunction,Atomics,"
        "Generator,GeneratorFunction,Intl,Intl.Collator,Intl.DateTimeFormat,Intl.DisplayNames,"
        "Intl.DurationFormat,Intl.ListFormat,Intl.Locale,Intl.NumberFormat,Intl.PluralRules,"
        "Intl.RelativeTimeFormat,Intl.Segmenter,Iterator Helper,JSON,Math,Module,Reflect,"
        "RegExp String Iterator,Segmenter String Iterator,String Iterator,"
        "URLSearchParams Iterator,WebAssembly,WebAssembly.Global,WebAssembly.Instance,"
        "WebAssembly.Memory,WebAssembly.Module,WebAssembly.Suspending,WebAssembly.Table,"
        "WebAssembly.Tag,console,process",
        ",", 0);
    for (char **tag = tags; *tag; tag++)
        g_hash_table_add(snapshot->declared_names, g_strdup(*tag));
}

/* V8 always lists its compiled code, so a snapshot that has none was written by another tool, and
 * has no evidence to go by. Its classes and their fields are taken at their word, and only the keys
 * of plain objects are withheld. */
static void declare_all_classes(struct name_search *search)
{
    const struct v8_snapshot *snapshot = search->snapshot;
    for (uint32_t node = V8_ROOT_NODE; node < snapshot->heap->node_count; node++) {
        enum v8_node_type type = v8_type_of(snapshot, node);
        if ((type != V8_OBJECT && type != V8_CLOSURE) ||
            v8_string_is(snapshot, v8_name_of(snapshot, node), "Object"))
            continue;
        declare_name_of(search, node);
        V8_EACH_EDGE (edge, snapshot, node)
            if (v8_edge_type(snapshot, edge) == V8_PROPERTY)
                declare_string(search, v8_edge_name(snapshot, edge));
    }
}

void v8_find_declared_names(struct v8_snapshot *snapshot)
{
    size_t node_count = snapshot->heap->node_count;
    g_autofree uint8_t *seen_nodes = g_malloc0(node_count / 8 + 1);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GHashTable) generated_scripts = g_hash_table_new(NULL, NULL);
    bool has_code = false;
    struct name_search search = { snapshot, seen_nodes, pending };
    for (uint32_t node = V8_ROOT_NODE; node < node_count; node++) {
        enum v8_node_type type = v8_type_of(snapshot, node);
        has_code |= type == V8_CODE;
        if (is_function_record(snapshot, node))
            read_function(&search, node, generated_scripts);
        else if ((type == V8_SYNTHETIC || type == V8_HIDDEN || type == V8_NATIVE) &&
                 is_runtime_table(snapshot, node))
            read_runtime_table(&search, node);
    }
    if (!has_code)
        declare_all_classes(&search);
    declare_built_in_tags(snapshot);
    v8_declare_fields_of_cold_classes(snapshot);
}

bool v8_may_show(const struct v8_snapshot *snapshot, const char *name)
{
    return snapshot->keep_values || g_hash_table_contains(snapshot->declared_names, name);
}
