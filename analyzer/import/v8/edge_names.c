/* Gives edges their names and kinds, so that ownership comes out as in DevTools. */
#include "analyzer/import/v8/graph.h"
#include "analyzer/import/v8/shown_names.h"

#define WEAK_MAP_TABLE " pair in WeakMap (table @"
#define FEWEST_DICTIONARY_KEYS 16
/* V8 stores the elements of any object side by side up to this index. */
#define ALWAYS_A_POSITION 1024
#define LEAST_SLOT_BYTES 4

#define NAMED_EDGE_TYPES V8_SHORTCUT

struct labeller {
    struct v8_snapshot *snapshot;
    uint32_t *known[NAMED_EDGE_TYPES]; /* for each string: its label + 1, or 0 */
    uint32_t string_count;
};

/* V8 names a slot by its index: "12", or "12 / what it is for". */
static const char *without_index(const char *name)
{
    size_t digits = strspn(name, "0123456789");
    if (digits && g_str_has_prefix(name + digits, " / "))
        return name + digits + strlen(" / ");
    return digits && !name[digits] ? "[]" : name;
}

/* V8's own edges keep the place of their full name in the file. That tells them from a property of
 * the same name, and it is needed to pair a WeakMap's keys with their values. The place is
 * stored as a local variable's frame is: as a number beside the label. */
static uint32_t with_full_name(struct heap_builder *heap, uint32_t label, uint32_t number)
{
    return label == LABEL_ELEMENT ? label : label_for_local(&heap->details, label, number);
}

static uint32_t new_label(struct labeller *labeller, enum v8_edge_type type, const char *name,
                          uint32_t number)
{
    struct heap_builder *heap = labeller->snapshot->heap;
    enum heap_link link = type == V8_WEAK ? LINK_WEAK : LINK_FIELD;
    if (type == V8_INTERNAL && g_strcmp0(name, "map") == 0)
        return heap_builder_label(heap, name, LINK_CLASS);
    uint32_t label =
        heap_builder_label(heap, name && type != V8_PROPERTY ? without_index(name) : name, link);
    return name && (type == V8_INTERNAL || type == V8_WEAK) ? with_full_name(heap, label, number)
                                                            : label;
}

static uint32_t label_for(struct labeller *labeller, enum v8_edge_type type, uint32_t number,
                          uint32_t source)
{
    struct heap_builder *heap = labeller->snapshot->heap;
    uint32_t slot =
        type == V8_INTERNAL ? v8_string_as_number(labeller->snapshot, number) : HEAP_NONE;
    if (slot != HEAP_NONE) {
        labeller->known[type][number] = label_for_element(slot) + 1;
        return label_for_element(slot);
    }
    g_autofree char *name = v8_string(labeller->snapshot, number);

    /* Both the table and the key have an edge to the value, under one name. The key owns it. The
     * name quotes the names of the key and the value, so it is never stored. */
    if (name && type != V8_PROPERTY && strstr(name, V8_WEAK_MAP_MARK)) {
        const char *table = g_strrstr(name, WEAK_MAP_TABLE);
        bool from_table = table ? g_ascii_strtoull(table + strlen(WEAK_MAP_TABLE), NULL, 10) ==
                                      heap_builder_id(heap, source)
                                : v8_type_of(labeller->snapshot, source) == V8_ARRAY;
        uint32_t label =
            heap_builder_label(heap, "WeakMap value", from_table ? LINK_WEAK : LINK_DEPENDENT);
        return from_table ? with_full_name(heap, label, number) : label;
    }
    bool is_withheld =
        type == V8_PROPERTY && name && !v8_may_show_property(labeller->snapshot, name);
    uint32_t label = is_withheld ? label_for_key(number) : new_label(labeller, type, name, number);
    if (name)
        labeller->known[type][number] = label + 1;
    return label;
}

static bool node_is_named(const struct v8_snapshot *snapshot, uint32_t node, const char *wanted)
{
    return node != HEAP_ROOT && v8_string_is(snapshot, v8_name_of(snapshot, node), wanted);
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
    V8_EACH_EDGE (edge, snapshot, V8_ROOT_NODE) {
        enum v8_edge_type type = v8_edge_type(snapshot, edge);
        uint32_t target = v8_edge_target(snapshot, edge);
        if (type != V8_WEAK)
            heap_builder_add_root(heap, target,
                                  type == V8_SHORTCUT ? global
                                  : node_is_named(snapshot, target, "(Document DOM trees)")
                                      ? documents
                                      : internal);
        heap->targets[edge] = HEAP_ROOT;
    }
}

static inline uint32_t label_of(struct labeller *labeller, enum v8_edge_type type, uint32_t name,
                                uint32_t source)
{
    return name < labeller->string_count && labeller->known[type][name]
               ? labeller->known[type][name] - 1
               : label_for(labeller, type, name, source);
}

/* Whether a plain object's keys are mostly data. Its other keys are then data too, and only happen
 * to equal a word of the code, as the user name "admin" may. */
static bool is_dictionary(struct labeller *labeller, uint32_t node)
{
    const struct v8_snapshot *snapshot = labeller->snapshot;
    size_t keys = 0, withheld = 0;
    if (!node_is_named(snapshot, node, "Object"))
        return false;
    V8_EACH_EDGE (edge, snapshot, node) {
        if (v8_edge_type(snapshot, edge) == V8_PROPERTY) {
            keys++;
            uint32_t name = v8_edge_name(snapshot, edge);
            withheld += label_of(labeller, V8_PROPERTY, name, node) == label_for_key(name);
        }
    }
    return withheld >= FEWEST_DICTIONARY_KEYS && withheld > keys - keys / 4;
}

/* Whether a node's indices are places in a store of about that length. Otherwise they are the keys
 * of a hash table, such as account numbers, and so they are data.
 *
 * The edges before `first_element` have been named already. V8 lists the store after the elements.
 */
static bool indices_are_positions(const struct v8_snapshot *snapshot, uint32_t node,
                                  size_t first_element)
{
    uint32_t greatest = 0, store = HEAP_ROOT;
    bool ascend = true;
    for (size_t edge = first_element, end = v8_end_of_edges(snapshot->heap, node); edge < end;
         edge++) {
        uint32_t name = v8_edge_name(snapshot, edge);
        if (v8_edge_type(snapshot, edge) == V8_ELEMENT) {
            ascend &= name >= greatest;
            greatest = MAX(greatest, name);
        } else if (greatest >= ALWAYS_A_POSITION && v8_edge_type(snapshot, edge) == V8_INTERNAL &&
                   v8_string_is(snapshot, name, "elements")) {
            store = v8_edge_target(snapshot, edge);
        }
    }
    return greatest < ALWAYS_A_POSITION || snapshot->keep_values ||
           (greatest < snapshot->heap->sizes[store] / LEAST_SLOT_BYTES &&
            (ascend || node_is_named(snapshot, node, "Array")));
}

static uint32_t label_for_withheld_index(const struct labeller *labeller, size_t edge)
{
    GArray *keyed = labeller->snapshot->keyed_elements;
    if (keyed->len == V8_MAX_STRINGS)
        return LABEL_ELEMENT;
    g_array_append_val(keyed, edge);
    return label_for_key(labeller->string_count + keyed->len - 1);
}

static inline void name_edges_of(struct labeller *labeller, uint32_t node)
{
    const struct v8_snapshot *snapshot = labeller->snapshot;
    struct heap_builder *heap = snapshot->heap;
    size_t first = heap->first_edges[node], end = v8_end_of_edges(heap, node);
    bool hides_keys = end > first + FEWEST_DICTIONARY_KEYS && is_dictionary(labeller, node);
    enum { NOT_ASKED, KEPT, WITHHELD } indices = NOT_ASKED;
    uint32_t *labels = heap->labels;
    /* The edges of V8's roots and of native objects are numbered too, but only to count them. */
    bool has_elements = v8_type_of(snapshot, node) == V8_OBJECT;

    for (size_t edge = first; edge < end; edge++) {
        enum v8_edge_type type = labels[edge] % (1 << V8_EDGE_TYPE_BITS);
        uint32_t name = labels[edge] >> V8_EDGE_TYPE_BITS, label = LABEL_ELEMENT;
        if (type < NAMED_EDGE_TYPES) {
            label = hides_keys && type == V8_PROPERTY && name < labeller->string_count
                        ? label_for_key(name)
                        : label_of(labeller, type, name, node);
            /* Such a slot belongs to the program that embeds V8, and is no element. */
            if (has_elements && label & LABEL_HAS_INDEX)
                label = LABEL_ELEMENT;
        } else if (type == V8_SHORTCUT) { /* repeats a longer path */
            heap->targets[edge] = HEAP_ROOT;
        } else if (type == V8_ELEMENT && has_elements) {
            if (indices == NOT_ASKED)
                indices = indices_are_positions(snapshot, node, edge) ? KEPT : WITHHELD;
            label = indices == KEPT && name != V8_UNKNOWN_INDEX
                        ? label_for_element(name)
                        : label_for_withheld_index(labeller, edge);
        }
        labels[edge] = label;
    }
}

void v8_name_edges(struct v8_snapshot *snapshot)
{
    struct labeller labeller = { .snapshot = snapshot,
                                 .string_count = snapshot->string_offsets->len };
    snapshot->heap->details.key_label =
        heap_builder_label(snapshot->heap, V8_WITHHELD_KEY, LINK_FIELD);
    snapshot->heap->details.prototype_label =
        heap_builder_label(snapshot->heap, "__proto__", LINK_FIELD);
    for (int type = 0; type < NAMED_EDGE_TYPES; type++)
        labeller.known[type] = g_new0(uint32_t, snapshot->string_offsets->len);
    make_roots(snapshot);
    for (uint32_t node = V8_ROOT_NODE + 1; node < snapshot->heap->node_count; node++)
        name_edges_of(&labeller, node);
    for (int type = 0; type < NAMED_EDGE_TYPES; type++)
        g_free(labeller.known[type]);
}
