/* Finds the elements of arrays and the entries of Map, Set, WeakMap and WeakSet.
 *
 * A collection's table is an array of slots, and the snapshot numbers each slot that holds an
 * object. The table's counts are small integers, which it leaves out. But its capacity is a power
 * of two, so its size alone tells what kind it is and where its entries start. */
#include "analyzer/base/radix.h"
#include "analyzer/import/v8/snapshot.h"
#include "analyzer/import/v8/values/reader.h"

#define TABLE_HEADER_SLOTS 3
#define MOST_PROTOTYPES 64
#define SHORTEST_KEPT_LIST 64

struct table_plan {
    enum js_form form;
    uint64_t first_slot, entry_slots;
};

static bool is_power_of_two_times(uint64_t number, uint64_t factor)
{
    return number % factor == 0 && __builtin_popcountll(number / factor) == 1;
}

/* A Map has a slot for each bucket, and then two entries for each. An entry is a key, a value and a
 * link, and in a Set it lacks the value. A weak table is just pairs. */
static struct table_plan plan_table(struct js_reader *reader, uint32_t table)
{
    uint64_t slots = js_slot_count(reader, table);
    slots -= MIN(slots, TABLE_HEADER_SLOTS);
    for (uint64_t entry_slots = 2; entry_slots <= 3; entry_slots++)
        if (is_power_of_two_times(slots, 1 + 2 * entry_slots))
            return (struct table_plan){ entry_slots == 3 ? JS_MAP : JS_SET,
                                        TABLE_HEADER_SLOTS + slots / (1 + 2 * entry_slots),
                                        entry_slots };
    return (struct table_plan){ is_power_of_two_times(slots, 2) ? JS_WEAK_MAP : JS_OBJECT,
                                TABLE_HEADER_SLOTS, 2 };
}

static bool inherits_from(struct js_reader *reader, uint32_t node, const char *name,
                          const char *other_name)
{
    for (int i = 0; i < MOST_PROTOTYPES && node != HEAP_NONE; i++) {
        const char *title = heap_title(reader->heap, node);
        if (g_str_equal(title, name) || g_strcmp0(title, other_name) == 0)
            return true;
        node = js_follow(reader, node, EDGE_PROPERTY, "__proto__");
    }
    return false;
}

/* An array's shape starts with its length. An object that only inherits from Array lacks that. */
static bool is_array(struct js_reader *reader, uint32_t node, uint32_t shape)
{
    uint32_t descriptors = js_follow(reader, shape, EDGE_INTERNAL, "descriptors");
    if (descriptors == HEAP_NONE || js_slot_count(reader, descriptors) <= 1)
        return g_str_equal(heap_title(reader->heap, node), "Array") &&
               js_follow(reader, node, EDGE_PROPERTY, "constructor") == HEAP_NONE;
    g_autoptr(GArray) slots = heap_elements(reader->heap, descriptors, 0, 2);
    const struct heap_element *first = (const void *)slots->data;
    return slots->len == 2 && first[1].index == 2 &&
           g_str_equal(heap_title(reader->heap, heap_edge_target(reader->heap, first[1].edge)),
                       "system / AccessorInfo") &&
           inherits_from(reader, node, "Array", NULL);
}

static enum js_form find_form(struct js_reader *reader, uint32_t node, uint32_t shape)
{
    enum js_form form = plan_table(reader, js_follow(reader, node, EDGE_INTERNAL, "table")).form;
    if (form == JS_WEAK_MAP && inherits_from(reader, node, "WeakSet", "SafeWeakSet"))
        return JS_WEAK_SET;
    return form == JS_OBJECT && is_array(reader, node, shape) ? JS_ARRAY : form;
}

enum js_form js_form_of_object(struct js_reader *reader, uint32_t node)
{
    uint32_t shape = js_follow(reader, node, EDGE_INTERNAL, "map");
    if (shape == HEAP_NONE) /* a native object, as a DOM node is */
        return JS_SYSTEM;
    void *key = GUINT_TO_POINTER(shape), *form;
    if (!g_hash_table_lookup_extended(reader->shape_forms, key, NULL, &form)) {
        form = GUINT_TO_POINTER(find_form(reader, node, shape));
        g_hash_table_insert(reader->shape_forms, key, form);
    }
    return GPOINTER_TO_UINT(form);
}

static void sort_by_index(GArray *list)
{
    const struct js_entry *entries = (const void *)list->data;
    unsigned sorted = 1;
    while (sorted < list->len && entries[sorted - 1].index <= entries[sorted].index)
        sorted++;
    if (sorted < list->len)
        radix_sort(list->data, list->len, sizeof *entries);
}

/* An index from 2^31 on may be written with a sign. */
static bool read_index(struct js_reader *reader, uint64_t offset, bool is_quoted, uint32_t *index)
{
    bool is_number;
    g_autofree char *text = js_text_at(reader, offset, &is_number);
    *index = text ? (uint32_t)g_ascii_strtoll(text, NULL, 10) : 0;
    return text && is_number != is_quoted;
}

static void list_elements(struct js_reader *reader, uint32_t node, GArray *list)
{
    JS_EACH_EDGE(edge, reader, node)
    {
        struct js_edge found = js_edge_at(reader, edge);
        if (found.kind != EDGE_INDEXED &&
            !(found.kind == EDGE_WITHHELD &&
              read_index(reader, found.key_offset, false, &found.index)))
            continue;
        struct js_entry entry = { found.index, HEAP_NONE, heap_edge_target(reader->heap, edge) };
        g_array_append_val(list, entry);
    }
    sort_by_index(list);
}

/* Gives the slot that an edge of a table stands for. A weak slot's number is only in the file. */
static bool find_slot(struct js_reader *reader, struct js_edge edge, uint32_t *slot)
{
    *slot = edge.index;
    return edge.kind == EDGE_INDEXED ||
           (edge.kind == EDGE_INTERNAL && g_str_equal(edge.name, "[]") &&
            read_index(reader, edge.key_offset, true, slot));
}

/* The id of the key in "3 / part of key (NAME @12) -> value (NAME @34) pair in WeakMap", or 0. */
static uint64_t key_of_pair(struct js_reader *reader, struct js_edge edge)
{
    g_autofree char *name =
        edge.kind == EDGE_INTERNAL ? js_text_at(reader, edge.key_offset, NULL) : NULL;
    const char *end = name && strstr(name, V8_WEAK_MAP_MARK) ? strstr(name, ") -> value (") : NULL;
    const char *at_sign = end ? memrchr(name, '@', end - name) : NULL;
    return at_sign ? g_ascii_strtoull(at_sign + 1, NULL, 10) : 0;
}

/* A weak table's slot has no edge if it holds a constant. Each pair has another edge, though. */
static void add_constant_values(struct js_reader *reader, uint32_t table, GArray *list)
{
    g_autoptr(GHashTable) lacking = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < list->len; i++) {
        struct js_entry *entry = &g_array_index(list, struct js_entry, i);
        if (entry->value == HEAP_NONE && entry->key != HEAP_NONE)
            g_hash_table_insert(lacking, GSIZE_TO_POINTER(heap_id(reader->heap, entry->key)),
                                entry);
    }
    JS_EACH_EDGE(edge, reader, g_hash_table_size(lacking) ? table : HEAP_NONE)
    {
        uint64_t key = key_of_pair(reader, js_edge_at(reader, edge));
        struct js_entry *entry = key ? g_hash_table_lookup(lacking, GSIZE_TO_POINTER(key)) : NULL;
        if (entry)
            entry->value = heap_edge_target(reader->heap, edge);
    }
}

/* Joins the neighbours of one index, of which one has the key and the other the value. */
static void join_halves(GArray *list)
{
    struct js_entry *entries = (void *)list->data;
    unsigned count = 0;
    for (unsigned i = 0; i < list->len; i++) {
        struct js_entry half = entries[i];
        if (count > 0 && entries[count - 1].index == half.index) {
            entries[count - 1].key = MIN(entries[count - 1].key, half.key);
            entries[count - 1].value = MIN(entries[count - 1].value, half.value);
        } else {
            entries[count++] = half;
        }
    }
    g_array_set_size(list, count);
}

static void list_entries(struct js_reader *reader, uint32_t node, enum js_form form, GArray *list)
{
    uint32_t table = js_follow(reader, node, EDGE_INTERNAL, "table"), slot;
    struct table_plan plan = plan_table(reader, table);
    uint64_t slot_count = js_slot_count(reader, table);
    bool is_damaged = plan.form != (form == JS_WEAK_SET ? JS_WEAK_MAP : form);
    JS_EACH_EDGE(edge, reader, table)
    {
        if (is_damaged || !find_slot(reader, js_edge_at(reader, edge), &slot))
            continue;
        uint64_t part = (slot - plan.first_slot) % plan.entry_slots;
        is_damaged =
            slot < plan.first_slot || slot >= slot_count || part > (form == JS_SET ? 0 : 1);
        uint32_t target = heap_edge_target(reader->heap, edge);
        struct js_entry half = { (slot - plan.first_slot) / plan.entry_slots,
                                 part == 0 ? target : HEAP_NONE, part == 1 ? target : HEAP_NONE };
        g_array_append_val(list, half);
    }
    if (is_damaged) {
        dump_note_damage(reader->dump, "the table of the %s %s does not fit its size",
                         heap_title(reader->heap, node), heap_id_text(reader->heap, node).text);
        g_array_set_size(list, 0);
    }
    sort_by_index(list);
    join_halves(list);
    if (form == JS_WEAK_MAP)
        add_constant_values(reader, table, list);
}

const GArray *js_entries_of(struct js_reader *reader, uint32_t node, enum js_form form)
{
    GArray *list = reader->short_list_owner == node
                       ? reader->short_list
                       : g_hash_table_lookup(reader->long_lists, GUINT_TO_POINTER(node));
    if (list)
        return list;
    list = g_array_new(false, false, sizeof(struct js_entry));
    if (form == JS_ARRAY)
        list_elements(reader, node, list);
    else
        list_entries(reader, node, form, list);
    if (list->len >= SHORTEST_KEPT_LIST) {
        g_hash_table_insert(reader->long_lists, GUINT_TO_POINTER(node), list);
        return list;
    }
    g_array_unref(reader->short_list);
    reader->short_list_owner = node;
    return reader->short_list = list;
}
