#include "analyzer/import/v8/shown_names.h"

#include "analyzer/import/v8/declared.h"
#include "analyzer/import/v8/graph.h"

#define SEPARATOR " / "

/* Returns the " / detail" at the end of a name, or NULL. The detail is the URL of a window or
 * document, or the id of a scope. In "system / Context" and "Node / TCPWrap", the second part is
 * no detail, but the name of a C++ class. */
static char *find_detail(char *name)
{
    static const char *const prefixes[] = { "system" SEPARATOR, "Node" SEPARATOR, NULL };
    char *first = strstr(name, SEPARATOR);
    return first && has_any_prefix(name, prefixes) ? strstr(first + 1, SEPARATOR) : first;
}

/* Whether an object's name, without its detail, is a declared one or one that V8 makes from it. */
static bool may_show_class(const struct v8_snapshot *snapshot, char *name)
{
    static const char *const own_names[] = { "system / Context", "system / NativeContext",
                                             "system / JSProxy", "global", NULL };
    static const char *const roles[] = { " (global)",        " (global*)",   " [JSGlobalObject]",
                                         " [JSGlobalProxy]", " (prototype)", " (internal cache)" };
    const char *detail = find_detail(name);
    g_autofree char *class = detail ? g_strndup(name, detail - name) : g_strdup(name);
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
        if (g_str_has_suffix(class, roles[i]))
            class[strlen(class) - strlen(roles[i])] = '\0';
    return g_strv_contains(own_names, class) || v8_may_show(snapshot, class);
}

/* An element is named with its attributes: <div id="x"> becomes <div>, as in DevTools' summary. */
static void drop_attributes(char *name)
{
    char *tag = g_str_has_prefix(name, "Detached <") ? name + strlen("Detached ") : name;
    char *space = *tag == '<' ? strchr(tag, ' ') : NULL;
    if (space)
        memcpy(space, ">", 2);
}

char *v8_shown_node_name(const struct v8_snapshot *snapshot, enum v8_node_type type,
                         uint32_t name_number)
{
    g_autofree char *name = v8_string(snapshot, name_number);
    if (!name)
        return NULL;
    if (type == V8_CLOSURE) {
        bool is_bound = g_str_equal(name, "native_bind"); /* V8's name for any bound function */
        return g_strdup(is_bound || v8_may_show(snapshot, name) ? name : "");
    }
    if (type == V8_OBJECT && !may_show_class(snapshot, name))
        return g_strdup("Object");

    drop_attributes(name);
    char *detail = find_detail(name);
    bool is_internal = g_str_has_prefix(name, "system" SEPARATOR);
    if (!detail || g_str_equal(detail, SEPARATOR) || (snapshot->keep_values && !is_internal))
        return g_steal_pointer(&name);
    *detail = '\0';
    return g_strconcat(name, is_internal ? "" : SEPARATOR "[url]", NULL);
}

bool v8_may_show_property(const struct v8_snapshot *snapshot, const char *name)
{
    static const char *const accessors[] = { "get ", "set ", NULL };
    if (v8_may_show(snapshot, name))
        return true;
    name += has_any_prefix(name, accessors) ? strlen("get ") : 0;
    if (!g_str_has_prefix(name, "<symbol ") || !g_str_has_suffix(name, ">"))
        return g_str_equal(name, "<symbol>") || g_str_equal(name, "__proto__") ||
               v8_may_show(snapshot, name);
    g_autofree char *description =
        g_strndup(name + strlen("<symbol "), strlen(name) - strlen("<symbol >"));
    return v8_may_show(snapshot, description);
}

void v8_replace_withheld_tags(struct v8_snapshot *snapshot)
{
    enum { NOT_ASKED, SHOWN, WITHHELD };
    struct heap_builder *heap = snapshot->heap;
    g_autofree uint8_t *verdicts = g_malloc0(snapshot->string_offsets->len);
    g_autoptr(GHashTable) constructors = g_hash_table_new(NULL, NULL); /* by prototype */
    for (uint32_t node = V8_ROOT_NODE; node < heap->node_count; node++) {
        uint32_t number = v8_name_of(snapshot, node);
        if (v8_type_of(snapshot, node) != V8_OBJECT || number >= snapshot->string_offsets->len)
            continue;
        if (verdicts[number] == NOT_ASKED) {
            g_autofree char *name = v8_string(snapshot, number);
            verdicts[number] = may_show_class(snapshot, name) ? SHOWN : WITHHELD;
        }
        if (verdicts[number] == SHOWN)
            continue;

        uint32_t prototype = v8_follow(snapshot, node, V8_PROPERTY, "__proto__");
        void *key = GUINT_TO_POINTER(prototype), *constructor;
        if (!g_hash_table_lookup_extended(constructors, key, NULL, &constructor)) {
            constructor =
                GUINT_TO_POINTER(v8_follow(snapshot, prototype, V8_PROPERTY, "constructor"));
            g_hash_table_insert(constructors, key, constructor);
        }
        /* The new name is checked in its turn, when the node is named. */
        uint32_t name = v8_name_of(snapshot, GPOINTER_TO_UINT(constructor));
        if (constructor && v8_type_of(snapshot, GPOINTER_TO_UINT(constructor)) == V8_CLOSURE &&
            !v8_string_is(snapshot, name, ""))
            heap->types[node] = name;
    }
}
