/* Finds the declared fields of classes whose constructors V8 has discarded.
 *
 * V8 drops the bytecode of a function that has not run for several full collections, and with it
 * the proof that `this.cache` stood in the source. The shapes of the class's objects remain. Only
 * two kinds of shape show that their keys came from the constructor, and all others prove nothing,
 * because an object of any class can also be used as a dictionary. */
#include "analyzer/import/v8/declared.h"
#include "analyzer/import/v8/graph.h"

/* V8 gives a class's first objects a slot for each `this.x = ...` in its constructor, and these
 * spare ones. It trims the spare slots once the class has made so many objects. */
#define SPARE_SLOTS 8
#define OBJECTS_BEFORE_TRIMMING 7
#define HEADER_WORDS 3
/* A constructor that sets no field is given as many slots as one that sets two. */
#define SLOTS_WITHOUT_FIELDS 2
/* A shape is smaller than this only where pointers are compressed to 4 bytes, as in browsers. */
#define LEAST_UNCOMPRESSED_SHAPE_BYTES 72

static bool has_lost_its_bytecode(const struct v8_snapshot *snapshot, uint32_t closure)
{
    uint32_t function = v8_follow(snapshot, closure, V8_INTERNAL, "shared");
    V8_EACH_EDGE (edge, snapshot, function) {
        uint32_t name = v8_name_of(snapshot, v8_edge_target(snapshot, edge));
        if (v8_string_is(snapshot, name, "system / UncompiledDataWithoutPreparseData") ||
            v8_string_is(snapshot, name, "system / UncompiledDataWithPreparseData"))
            return true;
    }
    return false;
}

/* A shape's descriptors have three slots for each property, of which the first is its key. */
static GPtrArray *keys_of(const struct v8_snapshot *snapshot, uint32_t shape)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    uint32_t descriptors = v8_follow(snapshot, shape, V8_INTERNAL, "descriptors");
    V8_EACH_EDGE (edge, snapshot, descriptors) {
        uint32_t slot = v8_edge_name(snapshot, edge), key = v8_edge_target(snapshot, edge);
        slot = v8_edge_type(snapshot, edge) == V8_INTERNAL ? v8_string_as_number(snapshot, slot)
                                                           : HEAP_NONE;
        if (slot != HEAP_NONE && slot % 3 == 0)
            g_ptr_array_add(keys, v8_type_of(snapshot, key) == V8_STRING
                                      ? v8_string(snapshot, v8_name_of(snapshot, key))
                                      : NULL);
    }
    return keys;
}

static bool any_is_declared(const struct v8_snapshot *snapshot, const GPtrArray *keys)
{
    for (unsigned i = 0; i < keys->len; i++)
        if (keys->pdata[i] && v8_may_show(snapshot, keys->pdata[i]))
            return true;
    return false;
}

/* `object` is the shape's `count`-th. Either the shape has exactly as many keys as the constructor
 * sets, or it is the trimmed shape that all those objects had when they were made. */
static void declare_keys_if_proven(struct v8_snapshot *snapshot, uint32_t object, uint32_t shape,
                                   unsigned count)
{
    uint32_t prototype = v8_follow(snapshot, object, V8_PROPERTY, "__proto__");
    if (!has_lost_its_bytecode(snapshot,
                               v8_follow(snapshot, prototype, V8_PROPERTY, "constructor")))
        return;
    const uint32_t *sizes = snapshot->heap->sizes;
    uint32_t words = sizes[object] / (sizes[shape] >= LEAST_UNCOMPRESSED_SHAPE_BYTES ? 8 : 4);
    g_autoptr(GPtrArray) keys = keys_of(snapshot, shape);
    bool is_proven =
        count == OBJECTS_BEFORE_TRIMMING
            ? words == HEADER_WORDS + keys->len
            : words == HEADER_WORDS + keys->len + SPARE_SLOTS &&
                  (keys->len != SLOTS_WITHOUT_FIELDS || any_is_declared(snapshot, keys));
    for (unsigned i = 0; is_proven && i < keys->len; i++)
        if (keys->pdata[i])
            g_hash_table_add(snapshot->declared_names, g_steal_pointer(&keys->pdata[i]));
}

void v8_declare_fields_of_cold_classes(struct v8_snapshot *snapshot)
{
    size_t node_count = snapshot->heap->node_count, string_count = snapshot->string_offsets->len;
    g_autofree bool *names_cold_function = g_new0(bool, string_count);
    for (uint32_t node = V8_ROOT_NODE; node < node_count; node++) {
        uint32_t name = v8_name_of(snapshot, node);
        /* Only a constructor has an initial shape. */
        if (v8_type_of(snapshot, node) == V8_CLOSURE && name < string_count &&
            v8_follow(snapshot, node, V8_INTERNAL, "initial_map"))
            names_cold_function[name] |= has_lost_its_bytecode(snapshot, node);
    }

    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL); /* of each shape's objects */
    for (uint32_t node = V8_ROOT_NODE; node < node_count; node++) {
        uint32_t name = v8_name_of(snapshot, node);
        if (v8_type_of(snapshot, node) != V8_OBJECT || name >= string_count ||
            !names_cold_function[name])
            continue;
        uint32_t shape = v8_follow(snapshot, node, V8_INTERNAL, "map");
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, GUINT_TO_POINTER(shape))) + 1;
        if (count > OBJECTS_BEFORE_TRIMMING)
            continue;
        g_hash_table_insert(counts, GUINT_TO_POINTER(shape), GUINT_TO_POINTER(count));
        if (count == 1 || count == OBJECTS_BEFORE_TRIMMING)
            declare_keys_if_proven(snapshot, node, shape, count);
    }
}
