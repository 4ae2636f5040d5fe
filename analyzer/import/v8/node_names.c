/* Gives nodes the class names that DevTools shows. A string's or a regular expression's own name
 * is its contents, so it is never used. */
#include "analyzer/base/hash.h"
#include "analyzer/import/v8/graph.h"
#include "analyzer/import/v8/shown_names.h"

/* V8 cuts a string's name at 1,024 characters, so longer strings cannot be compared. */
#define MAX_COMPARED_STRING_BYTES 1032
#define RECENT_TYPES 4096

struct namer {
    struct v8_snapshot *snapshot;
    GHashTable *by_key, *by_description;
    struct {
        uint64_t key;
        uint32_t type; /* 0 if unused */
    } recent[RECENT_TYPES];
};

static const struct runtime_names *known_names(void)
{
    return &runtime_described("v8")->names;
}

static enum heap_kind object_kind(const char *name)
{
    if (names_match(known_names()->scopes, name))
        return KIND_SCOPE;
    return g_str_equal(name, "Array")    ? KIND_ARRAY
           : g_str_equal(name, "Object") ? KIND_UNTYPED
                                         : KIND_OBJECT;
}

/* The result may point into `name` and `*text`. */
static struct heap_type describe(enum v8_node_type type, const char *type_name, const char *name,
                                 char **text)
{
    struct heap_type described = { .kind = KIND_UNTYPED, .library = true };
    if (name && (type == V8_OBJECT || type == V8_NATIVE)) {
        described.name = name;
        described.kind = object_kind(name);
        described.library = type == V8_NATIVE || names_match(known_names()->library, name);
    } else if (type == V8_CLOSURE) {
        described = (struct heap_type){ "Function", .kind = KIND_CLOSURE, .library = true };
        described.title = *text = name && *name ? g_strdup_printf("function %s", name) : NULL;
    } else if (type == V8_HIDDEN || type == V8_CODE || type == V8_REGEXP) {
        described.name = type == V8_HIDDEN ? "(system)"
                         : type == V8_CODE ? "(compiled code)"
                                           : "RegExp";
        described.title = name && g_str_has_prefix(name, "system / ") ? name : NULL;
        if (described.title)
            described.kind = object_kind(name) == KIND_SCOPE ? KIND_SCOPE : KIND_UNTYPED;
    } else {
        described.name = *text = g_strdup_printf("(%s)", type_name);
        described.title = type == V8_SYNTHETIC && name && *name ? name : NULL;
        if (type == V8_STRING || type == V8_CONS_STRING || type == V8_SLICED_STRING)
            described.kind = KIND_STRING;
        else if (type == V8_ARRAY || type == V8_NUMBER || type == V8_SYNTHETIC)
            described.kind = type == V8_ARRAY    ? KIND_ARRAY
                             : type == V8_NUMBER ? KIND_BOXED
                                                 : KIND_SCOPE;
    }
    return described;
}

static bool is_named_by_class(enum v8_node_type type)
{
    return type == V8_OBJECT || type == V8_NATIVE || type == V8_CLOSURE || type == V8_HIDDEN ||
           type == V8_SYNTHETIC;
}

/* `state` is a node's raw type and its attachment. */
static uint32_t add_type(struct namer *namer, uint8_t state, uint32_t name_number, bool empty)
{
    const struct v8_meta *meta = &namer->snapshot->meta;
    unsigned raw_type = state % V8_MAX_TYPES;
    enum v8_node_type type = meta->node_types[raw_type];
    g_autofree char *name =
        is_named_by_class(type) ? v8_shown_node_name(namer->snapshot, type, name_number) : NULL;
    if (name && state >> V8_ATTACHMENT_SHIFT == V8_DETACHED &&
        !g_str_has_prefix(name, "Detached ")) {
        g_autofree char *plain_name = name;
        name = g_strconcat("Detached ", plain_name, NULL);
    }
    g_autofree char *text = NULL;
    struct heap_type described = describe(type, meta->node_type_names[raw_type], name, &text);
    if (empty) /* DevTools does not count those either */
        described.kind = KIND_GROUP;

    char *description =
        g_strdup_printf("%d %s\n%s", described.kind, described.name, heap_type_title(&described));
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(namer->by_description, description));
    if (!number)
        number = heap_builder_add_type(namer->snapshot->heap, &described);
    g_hash_table_insert(namer->by_description, description, GUINT_TO_POINTER(number));
    return number;
}

static inline uint32_t type_for(struct namer *namer, uint8_t state, uint32_t name, bool empty)
{
    if (!is_named_by_class(namer->snapshot->meta.node_types[state % V8_MAX_TYPES]))
        name = 0;
    uint64_t key = ((uint64_t)name << 8 | state) * 2 + empty;
    __auto_type recent = &namer->recent[hash_spread(key) >> 52];
    if (G_LIKELY(recent->type && recent->key == key))
        return recent->type;

    uint32_t type = GPOINTER_TO_UINT(g_hash_table_lookup(namer->by_key, GSIZE_TO_POINTER(key)));
    if (!type) {
        type = add_type(namer, state, name, empty);
        g_hash_table_insert(namer->by_key, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(type));
    }
    recent->key = key;
    return recent->type = type;
}

void v8_name_nodes(struct v8_snapshot *snapshot)
{
    struct heap_builder *heap = snapshot->heap;
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_description =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct namer namer = { .snapshot = snapshot,
                           .by_key = by_key,
                           .by_description = by_description };
    for (uint32_t node = V8_ROOT_NODE; node < heap->node_count; node++) {
        uint32_t name = heap->types[node], size = heap->sizes[node];
        bool is_string = v8_type_of(snapshot, node) == V8_STRING;
        heap->types[node] = type_for(&namer, heap->states[node], name, size == 0);
        heap->states[node] = 0;

        /* The file lists each text once, so its number stands for it. */
        if (is_string && size > 0 && size <= MAX_COMPARED_STRING_BYTES) {
            heap_builder_note_contents(heap, node, name);
            if (snapshot->keep_values)
                g_array_append_val(snapshot->content_names, name);
        }
    }
}
