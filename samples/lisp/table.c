#include "table.h"

#include "calls.h"

static const gcs_type *table_type, *entry_type, *position_type;

void tables_start(void)
{
    static const gcs_field table[] = { GCS_FIELD(struct table, entries),
                                       GCS_FIELD(struct table, index) };
    static const gcs_field entry[] = { GCS_VALUE(struct entry, key, &value_form),
                                       GCS_VALUE(struct entry, content, &value_form) };
    table_type = gcs_define_type("table", sizeof(struct table), table, COUNT_OF(table));
    entry_type = gcs_define_type("table_entry", sizeof(struct entry), entry, COUNT_OF(entry));
    position_type = gcs_define_type("table_index", sizeof(uint32_t), NULL, 0);
}

/* The slot of the index that leads to `key`, or the empty one where it belongs. */
static uint32_t *slot_for(const struct table *table, value key)
{
    size_t mask = 2 * table->capacity - 1;
    for (size_t i = hash_of(key) * 0x9e3779b97f4a7c15u >> 32;; i++) {
        uint32_t *slot = &table->index[i & mask];
        if (*slot == 0)
            return slot;
        value found = table->entries[*slot - 1].key;
        if (found == key || (found && equal(found, key)))
            return slot;
    }
}

static void append(struct table *table, uint32_t *slot, value key, value content)
{
    GCS_STORE_VALUE(table->entries[table->used].key, key);
    GCS_STORE_VALUE(table->entries[table->used].content, content);
    *slot = ++table->used;
}

/* Drops the removed entries, and leaves room for as many again as remain. */
static void rebuild(struct table *table)
{
    const struct entry *old = table->entries;
    size_t old_used = table->used;
    for (table->capacity = 4; table->capacity < 2 * table->count;)
        table->capacity *= 2;
    GCS_STORE(table->entries, allocated(gcs_new_array(entry_type, table->capacity)));
    GCS_STORE(table->index, allocated(gcs_new_array(position_type, 2 * table->capacity)));
    table->used = 0;
    for (size_t i = 0; i < old_used; i++)
        if (old[i].key)
            append(table, slot_for(table, old[i].key), old[i].key, old[i].content);
}

struct table *new_table(void)
{
    struct table *table = allocated(gcs_new(table_type));
    table->tag = TABLE;
    rebuild(table);
    return table;
}

value table_get(const struct table *table, value key)
{
    uint32_t position = *slot_for(table, key);
    return position ? table->entries[position - 1].content : NULL;
}

void table_set(struct table *table, value key, value content)
{
    if (table->used == table->capacity)
        rebuild(table);
    uint32_t *slot = slot_for(table, key);
    if (*slot) {
        GCS_STORE_VALUE(table->entries[*slot - 1].content, content);
    } else {
        append(table, slot, key, content);
        table->count++;
    }
}

void table_remove(struct table *table, value key)
{
    uint32_t position = *slot_for(table, key);
    if (position) {
        GCS_STORE_VALUE(table->entries[position - 1].key, NULL);
        GCS_STORE_VALUE(table->entries[position - 1].content, NULL);
        table->count--;
    }
}
