/* Gives each function the script and the line at which it is defined. */
#include "analyzer/import/v8/graph.h"

struct locator {
    struct v8_snapshot *snapshot;
    GHashTable *scripts;   /* V8's id of a script to our number for it, plus one */
    GHashTable *locations; /* a function's record to the location that all its closures share */
};

void v8_take_locations(void *context, const uint64_t *row, size_t count)
{
    struct v8_snapshot *snapshot = context;
    const struct v8_meta *meta = &snapshot->meta;
    for (; count > 0; count--, row += meta->location_width) {
        uint64_t node = V8_ROOT_NODE + row[meta->location_node] / meta->node_width;
        /* An object has a row too, which only repeats that of its constructor. */
        if (node >= snapshot->heap->node_count || v8_type_of(snapshot, node) != V8_CLOSURE)
            continue;
        struct v8_location location = { node, row[meta->location_script], row[meta->location_line],
                                        row[meta->location_column] };
        g_array_append_val(snapshot->locations, location);
    }
}

/* A URL's user, password, query and fragment are data, and so is all of a data: URL. */
static void drop_data_from_url(char *name)
{
    char *host = strstr(name, "://");
    if (g_ascii_strncasecmp(name, "data:", strlen("data:")) == 0)
        name[strlen("data:")] = '\0';
    name[strcspn(name, host ? "?#" : "?")] = '\0';
    host = strstr(name, "://");
    if (!host)
        return;
    host += strlen("://");
    const char *at_sign = memrchr(host, '@', strcspn(host, "/"));
    if (at_sign)
        memmove(host, at_sign + 1, strlen(at_sign));
}

static char *script_name(const struct v8_snapshot *snapshot, uint32_t function)
{
    uint32_t name = v8_follow(snapshot, v8_script_of(snapshot, function), V8_INTERNAL, "name");
    /* A name that the program joined from pieces has no text of its own, but its script has. */
    uint32_t named = v8_type_of(snapshot, name) == V8_STRING && name != HEAP_ROOT
                         ? name
                         : v8_script_of(snapshot, function);
    g_autofree char *whole = named ? v8_string(snapshot, v8_name_of(snapshot, named)) : NULL;
    char *text = whole;
    if (text && g_str_has_prefix(text, "system / Script"))
        text += strlen(g_str_has_prefix(text, "system / Script / ") ? "system / Script / " : text);
    if (text && !snapshot->keep_values)
        drop_data_from_url(text);
    return text && *text ? g_strdup(text) : NULL;
}

static uint32_t add_location(struct locator *locator, struct v8_location location,
                             uint32_t function)
{
    struct heap_details *details = &locator->snapshot->heap->details;
    void *key = GUINT_TO_POINTER(location.script);
    uint32_t script = GPOINTER_TO_UINT(g_hash_table_lookup(locator->scripts, key));
    if (!script) {
        g_autofree char *name = script_name(locator->snapshot, function);
        script = heap_details_add_script(details, name) + 1;
        g_hash_table_insert(locator->scripts, key, GUINT_TO_POINTER(script));
    }
    return heap_details_add_location(details, script - 1, location.line + 1, location.column + 1);
}

void v8_locate_functions(struct v8_snapshot *snapshot)
{
    if (snapshot->locations->len == 0)
        return;
    g_autoptr(GHashTable) scripts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) locations = g_hash_table_new(NULL, NULL);
    struct locator locator = { snapshot, scripts, locations };
    uint32_t *numbers = FLAT_NEW0(uint32_t, snapshot->heap->node_count);
    for (unsigned i = 0; i < snapshot->locations->len; i++) {
        struct v8_location location = g_array_index(snapshot->locations, struct v8_location, i);
        uint32_t function = v8_follow(snapshot, location.node, V8_INTERNAL, "shared");
        uint32_t number =
            GPOINTER_TO_UINT(g_hash_table_lookup(locations, GUINT_TO_POINTER(function)));
        if (!number || function == HEAP_ROOT) {
            number = add_location(&locator, location, function);
            g_hash_table_insert(locations, GUINT_TO_POINTER(function), GUINT_TO_POINTER(number));
        }
        numbers[location.node] = number;
    }
    snapshot->heap->details.locations = numbers;
    g_array_set_size(snapshot->locations, 0);
}
