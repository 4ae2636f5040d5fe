#include "analyzer/analysis/causes/contents.h"

#define MOST_KEYS 20000 /* that are compared */
#define MOST_PARTS 48   /* of one key; anything further must be the very same object */
#define MOST_CHARACTERS 512
#define KEY_DEPTH 3
#define SAMPLED_KEYS 256

bool contents_open(struct values *values, uint32_t node, struct value_collection *collection)
{
    return values && node != HEAP_ROOT &&
           value_as_collection(values, value_of_node(values, node), collection);
}

static bool count_down(void *context, struct value_entry *entry G_GNUC_UNUSED)
{
    unsigned *left = context;
    return --*left > 0;
}

bool contents_reach(struct values *values, const struct value_collection *collection,
                    unsigned entries)
{
    if (entries > 0)
        collection_walk(values, collection, 0, count_down, &entries);
    return entries == 0;
}

static struct value key_of(const struct value_entry *entry)
{
    return entry->key.kind == VALUE_ABSENT ? entry->value : entry->key;
}

static bool take_first_key(void *context, struct value_entry *entry)
{
    struct value *key = context;
    *key = key_of(entry);
    return key->kind == VALUE_NULL;
}

const char *contents_key_type(struct values *values, uint32_t node)
{
    struct value_collection collection;
    struct value key = { .kind = VALUE_ABSENT };
    if (!contents_open(values, node, &collection))
        return NULL;
    collection_walk(values, &collection, 0, take_first_key, &key);
    value_locate(values, &key);
    return key.type ? key.type->name : NULL;
}

struct lost_key_count {
    struct values *values;
    struct heap_range retained; /* the nodes that the collection alone leads to */
    unsigned keys, lost;
};

static bool count_lost_key(void *context, struct value_entry *entry)
{
    struct lost_key_count *count = context;
    struct value key = key_of(entry);
    if (value_locate(count->values, &key) && !key.type->has_text) {
        uint32_t node = value_node(count->values, &key);
        count->lost += node >= count->retained.first && node < count->retained.end;
    }
    return ++count->keys < SAMPLED_KEYS;
}

bool contents_have_lost_keys(struct values *values, struct heap *heap, uint32_t node)
{
    struct value_collection collection;
    struct lost_key_count count = { values, .retained = { node, heap_retained_end(heap, node) } };
    if (contents_open(values, node, &collection))
        collection_walk(values, &collection, 0, count_lost_key, &count);
    return count.lost > count.keys - count.keys / 4;
}

struct empty_value_count {
    struct values *values;
    unsigned entries, empty;
};

static bool count_empty_value(void *context, struct value_entry *entry)
{
    struct empty_value_count *count = context;
    struct value_collection inner;
    count->empty += value_as_collection(count->values, entry->value, &inner) &&
                    !contents_reach(count->values, &inner, 1);
    return ++count->entries < SAMPLED_KEYS;
}

bool contents_have_empty_values(struct values *values, const struct value_collection *map)
{
    struct empty_value_count count = { .values = values };
    collection_walk(values, map, 0, count_empty_value, &count);
    return count.empty > 0 && 4 * count.empty >= 3 * count.entries;
}

struct key_comparison {
    struct values *values;
    GString *spelling; /* of the key in hand; equal spellings mean equal contents */
    unsigned parts_left;
    GHashTable *first_ids; /* by spelling */
    unsigned keys, repeats;
};

static void spell(struct key_comparison *comparison, struct value value, unsigned depth);

/* Returns false, for the caller to spell the object's identity, if it has no parts or too many. */
static bool spell_parts(struct key_comparison *comparison, struct value *value, unsigned depth)
{
    struct values *values = comparison->values;
    bool is_array = value_is_array(values, value);
    g_autoptr(GArray) fields = is_array ? NULL : value_fields(values, value);
    uint64_t count = is_array ? value_length(values, value) : fields->len;
    if (count == 0 || count > comparison->parts_left)
        return false;

    comparison->parts_left -= (unsigned)count;
    g_string_append_printf(comparison->spelling, "%p(", (const void *)value->type);
    for (uint64_t i = 0; i < count; i++)
        spell(comparison,
              is_array ? value_element(values, value, i)
                       : g_array_index(fields, struct value_field, i).value,
              depth);
    g_string_append_c(comparison->spelling, ')');
    return true;
}

static void spell(struct key_comparison *comparison, struct value value, unsigned depth)
{
    GString *spelling = comparison->spelling;
    bool has_parts = value_locate(comparison->values, &value), is_cut = false;
    if (has_parts && value.type->has_text) {
        if (value_text(comparison->values, &value, MOST_CHARACTERS, spelling, &is_cut) && !is_cut) {
            g_string_append_c(spelling, '\1');
            return;
        }
    } else if (has_parts && depth > 0 && spell_parts(comparison, &value, depth - 1)) {
        return;
    }
    /* What cannot be read is like nothing else. */
    bool is_unread = value.kind == VALUE_STRUCT || value.kind == VALUE_UNKNOWN;
    g_string_append_printf(spelling, "%d:%" G_GUINT64_FORMAT ",", value.kind,
                           is_unread                  ? comparison->keys
                           : value.kind == VALUE_NULL ? 0
                                                      : value.id);
}

static bool compare_key(void *context, struct value_entry *entry)
{
    struct key_comparison *comparison = context;
    struct value key = key_of(entry);
    void *first_id;

    g_string_truncate(comparison->spelling, 0);
    comparison->parts_left = MOST_PARTS;
    spell(comparison, key, KEY_DEPTH);
    if (g_hash_table_lookup_extended(comparison->first_ids, comparison->spelling->str, NULL,
                                     &first_id))
        comparison->repeats += key.kind == VALUE_STRUCT ||
                               (key.kind == VALUE_OBJECT && GPOINTER_TO_SIZE(first_id) != key.id);
    else
        g_hash_table_insert(comparison->first_ids, g_strdup(comparison->spelling->str),
                            GSIZE_TO_POINTER(key.id));
    return ++comparison->keys < MOST_KEYS;
}

bool contents_have_equal_keys(struct values *values, uint32_t node)
{
    struct value_collection collection;
    if (!contents_open(values, node, &collection))
        return false;

    g_autoptr(GString) spelling = g_string_new(NULL);
    g_autoptr(GHashTable) first_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct key_comparison comparison = { .values = values,
                                         .spelling = spelling,
                                         .first_ids = first_ids };
    collection_walk(values, &collection, 0, compare_key, &comparison);
    return comparison.repeats > 0 && 3 * comparison.repeats >= comparison.keys;
}
