/* Gives edges their names and kinds, so that ownership comes out as in DevTools. */
#include "analyzer/import/v8/snapshot.h"

#define WEAK_MAP_MARK " pair in WeakMap (table @"
#define HIDDEN_KEY "[key]"
#define MAX_FIELD_BYTES 48
#define MAX_FIELD_DIGITS 3
/* Of a plain object with more edges, the properties are taken for a dictionary's keys. */
#define MAX_FIELDS 1000

#define NAMED_EDGE_TYPES V8_SHORTCUT

struct labeller {
    struct v8_snapshot *snapshot;
    uint32_t *known[NAMED_EDGE_TYPES]; /* for each string: its label + 1, or 0 */
    uint32_t hidden_key;
};

/* A property's name is a field's if it could stand in source code as one. Anything else is likely
 * the program's data, as a URL or a token is. */
static bool looks_like_field(const char *name)
{
    static const char *const accessors[] = { "get ", "set ", NULL };
    if (g_str_has_prefix(name, "<symbol ") && g_str_has_suffix(name, ">")) {
        g_autofree char *description =
            g_strndup(name + strlen("<symbol "), strlen(name) - strlen("<symbol >"));
        return !strchr(description, '<') && looks_like_field(g_strdelimit(description, ".", '_'));
    }
    name += has_any_prefix(name, accessors) ? strlen("get ") : 0;
    size_t digits = 0, length = 0;
    for (; name[length]; length++) {
        char letter = name[length];
        digits += g_ascii_isdigit(letter);
        if (!g_ascii_isalnum(letter) && !strchr("_$#", letter) && !(letter & 0x80))
            return false;
    }
    return length > 0 && length <= MAX_FIELD_BYTES && digits <= MAX_FIELD_DIGITS &&
           !g_ascii_isdigit(*name);
}

/* V8 names a slot by its index: "12", or "12 / what it is for". */
static const char *without_index(const char *name)
{
    size_t digits = strspn(name, "0123456789");
    if (digits && g_str_has_prefix(name + digits, " / "))
        return name + digits + strlen(" / ");
    return digits && !name[digits] ? "[]" : name;
}

static uint32_t new_label(struct labeller *labeller, enum v8_edge_type type, const char *name)
{
    struct heap_builder *heap = labeller->snapshot->heap;
    enum heap_link link = type == V8_WEAK ? LINK_WEAK : LINK_FIELD;
    if (type == V8_PROPERTY && name && !labeller->snapshot->keep_values && !looks_like_field(name))
        return labeller->hidden_key;
    if (type == V8_INTERNAL && g_strcmp0(name, "map") == 0)
        link = LINK_CLASS;
    return heap_builder_label(heap, name && type != V8_PROPERTY ? without_index(name) : name, link);
}

static uint32_t label_for(struct labeller *labeller, enum v8_edge_type type, uint32_t number,
                          uint32_t source)
{
    struct heap_builder *heap = labeller->snapshot->heap;
    if (type == V8_INTERNAL && v8_string_is_number(labeller->snapshot, number)) {
        labeller->known[type][number] = LABEL_ELEMENT + 1;
        return LABEL_ELEMENT;
    }
    g_autofree char *name = v8_string(labeller->snapshot, number);

    /* Both the table and the key have an edge to the value, under one name. The key owns it. */
    const char *mark = name && type != V8_PROPERTY ? g_strrstr(name, WEAK_MAP_MARK) : NULL;
    if (mark) {
        bool from_table = g_ascii_strtoull(mark + strlen(WEAK_MAP_MARK), NULL, 10) ==
                          heap_builder_id(heap, source);
        return heap_builder_label(heap, "WeakMap value", from_table ? LINK_WEAK : LINK_DEPENDENT);
    }
    uint32_t label = new_label(labeller, type, name);
    if (name)
        labeller->known[type][number] = label + 1;
    return label;
}

static bool node_is_named(const struct v8_snapshot *snapshot, uint32_t node, const char *wanted)
{
    g_autofree char *name =
        node < snapshot->heap->node_count ? v8_string(snapshot, snapshot->heap->types[node]) : NULL;
    return g_strcmp0(name, wanted) == 0;
}

static size_t end_of_edges(const struct heap_builder *heap, uint32_t node)
{
    return MIN(node + 1 < heap->node_count ? heap->first_edges[node + 1] : heap->claimed_edges,
               heap->edge_count);
}

/* The first node's shortcuts lead to the global objects. Its other edges lead to V8's own roots,
 * which own only what the program cannot reach. */
static void make_roots(struct v8_snapshot *snapshot)
{
    struct heap_builder *heap = snapshot->heap;
    uint32_t global = heap_builder_label(heap, "globalThis", LINK_STATIC);
    uint32_t documents = heap_builder_label(heap, NULL, LINK_STATIC);
    uint32_t internal = heap_builder_label(heap, NULL, LINK_INTERNAL);
    heap_builder_add_root(heap, V8_ROOT_NODE, internal);
    for (size_t edge = 0; edge < end_of_edges(heap, V8_ROOT_NODE); edge++) {
        enum v8_edge_type type = heap->labels[edge] % (1 << V8_EDGE_TYPE_BITS);
        uint32_t target = heap->targets[edge];
        if (type != V8_WEAK)
            heap_builder_add_root(heap, target,
                                  type == V8_SHORTCUT ? global
                                  : node_is_named(snapshot, target, "(Document DOM trees)")
                                      ? documents
                                      : internal);
        heap->targets[edge] = HEAP_ROOT;
    }
}

static inline void name_edges_of(struct labeller *labeller, uint32_t node)
{
    const struct v8_snapshot *snapshot = labeller->snapshot;
    struct heap_builder *heap = snapshot->heap;
    size_t first = heap->first_edges[node], end = end_of_edges(heap, node);
    bool is_dictionary = end > first + MAX_FIELDS && !snapshot->keep_values &&
                         node_is_named(snapshot, node, "Object");
    for (size_t edge = first; edge < end; edge++) {
        enum v8_edge_type type = heap->labels[edge] % (1 << V8_EDGE_TYPE_BITS);
        uint32_t name = heap->labels[edge] >> V8_EDGE_TYPE_BITS, label = LABEL_ELEMENT;
        if (type == V8_SHORTCUT) /* repeats a longer path */
            heap->targets[edge] = HEAP_ROOT;
        else if (type == V8_PROPERTY && is_dictionary)
            label = labeller->hidden_key;
        else if (type != V8_INDEXED)
            label = name < snapshot->string_offsets->len && labeller->known[type][name]
                        ? labeller->known[type][name] - 1
                        : label_for(labeller, type, name, node);
        heap->labels[edge] = label;
    }
}

void v8_name_edges(struct v8_snapshot *snapshot)
{
    struct labeller labeller = {
        .snapshot = snapshot,
        .hidden_key = heap_builder_label(snapshot->heap, HIDDEN_KEY, LINK_FIELD),
    };
    for (int type = 0; type < NAMED_EDGE_TYPES; type++)
        labeller.known[type] = g_new0(uint32_t, snapshot->string_offsets->len);
    make_roots(snapshot);
    for (uint32_t node = V8_ROOT_NODE + 1; node < snapshot->heap->node_count; node++)
        name_edges_of(&labeller, node);
    for (int type = 0; type < NAMED_EDGE_TYPES; type++)
        g_free(labeller.known[type]);
}
