#include "analyzer/analysis/causes/walker.h"

#include <math.h>

#include "analyzer/analysis/causes/contents.h"
#include "analyzer/analysis/causes/trail.h"
#include "analyzer/analysis/heap/objects.h"
#include "analyzer/values/path.h"

struct walker {
    struct heap *heap;
    struct values *values; /* NULL until it is wanted, and if the dump cannot be opened */
    bool has_tried_values;
    GHashTable *loader_ids;   /* a set; made when it is wanted */
    GHashTable *alike_counts; /* by route */
    GHashTable *equal_keys;   /* by node: 1 if the collection has none, and 2 if it has */
};

struct walker *walker_new(struct heap *heap)
{
    struct walker *walker = g_new(struct walker, 1);
    *walker = (struct walker){ .heap = heap,
                               .alike_counts = g_hash_table_new(NULL, NULL),
                               .equal_keys = g_hash_table_new(NULL, NULL) };
    return walker;
}

void walker_free(struct walker *walker)
{
    g_clear_pointer(&walker->values, values_close);
    g_clear_pointer(&walker->loader_ids, g_hash_table_unref);
    g_hash_table_unref(walker->alike_counts);
    g_hash_table_unref(walker->equal_keys);
    g_free(walker);
}

struct heap *walker_heap(const struct walker *walker)
{
    return walker->heap;
}

struct values *walker_values(struct walker *walker)
{
    if (!walker->has_tried_values)
        walker->values = values_open(walker->heap, NULL, NULL);
    walker->has_tried_values = true;
    return walker->values;
}

struct value walker_value(struct walker *walker, uint32_t node, const char *path)
{
    struct values *values = walker_values(walker);
    g_autoptr(ValuePath) parsed = values ? value_path_parse(path, NULL) : NULL;
    if (!parsed || node == HEAP_ROOT)
        return (struct value){ .kind = VALUE_ABSENT };
    struct value owner = value_of_node(values, node);
    return value_unwrapped(values, value_follow(values, &owner, parsed));
}

const char *walker_constant(struct walker *walker, uint32_t node, const char *path)
{
    struct value value = walker_value(walker, node, path);
    return value.kind == VALUE_WORD ? value.word : NULL;
}

double walker_number(struct walker *walker, uint32_t node, const char *path)
{
    struct value value = walker_value(walker, node, path);
    if (value.kind == VALUE_FLOAT || value.kind == VALUE_DOUBLE)
        return value.real;
    if (value.kind == VALUE_UNSIGNED)
        return (double)(uint64_t)value.integer;
    return value.kind == VALUE_INTEGER || value.kind == VALUE_BOOLEAN ? (double)value.integer : NAN;
}

const char *walker_key_type(struct walker *walker, uint32_t node)
{
    return contents_key_type(walker_values(walker), node);
}

static bool has_equal_keys(struct walker *walker, uint32_t node)
{
    unsigned known =
        GPOINTER_TO_UINT(g_hash_table_lookup(walker->equal_keys, GUINT_TO_POINTER(node)));
    if (!known) {
        known = 1 + contents_have_equal_keys(walker_values(walker), node);
        g_hash_table_insert(walker->equal_keys, GUINT_TO_POINTER(node), GUINT_TO_POINTER(known));
    }
    return known == 2;
}

static bool has_own_keys(struct walker *walker, uint32_t node)
{
    const char *type = walker_key_type(walker, node);
    return type && !names_match(walker->heap->runtime->names.library, type);
}

bool walker_collection_passes(struct walker *walker, const struct walk_move *move, uint32_t node)
{
    if (!move->least_entries && !move->is_map && !move->is_set && !move->has_equal_keys &&
        !move->has_lost_keys && !move->has_own_keys && !move->has_empty_values && !move->key_types)
        return true;
    struct value_collection collection;
    return contents_open(walker_values(walker), node, &collection) &&
           (!move->is_map || collection.form == COLLECTION_MAP) &&
           (!move->is_set || collection.form == COLLECTION_SET) &&
           contents_reach(walker_values(walker), &collection, move->least_entries) &&
           (!move->key_types || names_match(move->key_types, walker_key_type(walker, node))) &&
           (!move->has_own_keys || has_own_keys(walker, node)) &&
           (!move->has_empty_values ||
            contents_have_empty_values(walker_values(walker), &collection)) &&
           (!move->has_lost_keys ||
            contents_have_lost_keys(walker_values(walker), walker->heap, node)) &&
           (!move->has_equal_keys || has_equal_keys(walker, node));
}

bool walker_has_base(struct walker *walker, uint32_t node, const char *const *bases)
{
    if (names_match(bases, heap_title(walker->heap, node)))
        return true;
    struct values *values = node == HEAP_ROOT ? NULL : walker_values(walker);
    struct value value = values ? value_of_node(values, node) : (struct value){ 0 };
    if (!values || !value_locate(values, &value))
        return false;
    const struct value_type *type = value.type;
    while (type && !names_match(bases, type->name))
        type = type->base;
    return type;
}

bool walker_is_library_field(struct walker *walker, uint32_t node, const char *field)
{
    struct values *values = field && node != HEAP_ROOT ? walker_values(walker) : NULL;
    struct value value = values ? value_of_node(values, node) : (struct value){ 0 };
    if (!values || heap_type_is_class(&walker->heap->types[heap_type_of(walker->heap, node)]) ||
        !value_locate(values, &value))
        return false;
    do
        value.type = value.type->base;
    while (value.type && !names_match(walker->heap->runtime->names.library, value.type->name));
    return value.type && value_field(values, &value, g_intern_string(field)).kind != VALUE_ABSENT;
}

bool walker_is_loader(struct walker *walker, uint32_t node)
{
    struct heap *heap = walker->heap;
    if (!walker->loader_ids) {
        walker->loader_ids = g_hash_table_new(g_int64_hash, g_int64_equal);
        for (uint32_t type = 0; type < heap->type_count; type++) {
            if (heap->types[type].loader_id)
                g_hash_table_add(walker->loader_ids, &heap->types[type].loader_id);
        }
    }
    return g_hash_table_contains(walker->loader_ids, &(uint64_t){ heap_id(heap, node) });
}

size_t walker_count_alike(struct walker *walker, uint32_t node)
{
    void *route = GUINT_TO_POINTER(heap_route_of(walker->heap, node));
    size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(walker->alike_counts, route));
    if (route && !count) {
        count = heap_alike_amount(walker->heap, GPOINTER_TO_UINT(route)).count;
        g_hash_table_insert(walker->alike_counts, route, GSIZE_TO_POINTER(count));
    }
    return count;
}
