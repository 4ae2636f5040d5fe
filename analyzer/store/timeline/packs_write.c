#include <string.h>

#include "analyzer/store/codec.h"
#include "analyzer/store/timeline/packs.h"
#include "analyzer/store/timeline/row_inserter.h"

/* A background collection is added after those that ran within it, so rows are held for a while
 * before they are packed. */
#define HELD_ROWS (2 * PACK_ROWS)

#define RECENT_TEXTS 61

struct pack_writer {
    struct store *store;
    const struct row_table *table;
    int64_t process;
    int64_t next_key; /* smaller keys have been packed */
    GArray *held;     /* of the table's struct, in order of key, with interned texts */
    GHashTable *texts;
    struct row_inserter *spill;
    size_t text_offsets[MOST_ROW_COLUMNS], text_count;
    struct given_text {
        const char *given, *interned;
    } recent_texts[RECENT_TEXTS];
};

struct pack_writer *pack_writer_new(struct store *store, const struct row_table *table,
                                    int64_t process, struct row_inserter *spill)
{
    struct pack_writer *writer = g_new(struct pack_writer, 1);
    *writer = (struct pack_writer){ .store = store,
                                    .table = table,
                                    .process = process,
                                    .spill = spill,
                                    .next_key = INT64_MIN,
                                    .held = g_array_new(false, false, (guint)table->row_bytes),
                                    .texts = row_texts_new() };
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].kind == MEMBER_TEXT)
            writer->text_offsets[writer->text_count++] = table->columns[i].offset;
    }
    return writer;
}

void pack_writer_free(struct pack_writer *writer)
{
    g_array_unref(writer->held);
    g_hash_table_unref(writer->texts);
    g_free(writer);
}

int64_t pack_layout(const struct row_table *table)
{
    guint hash = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct row_column *column = &table->columns[i];
        hash = hash * 31 + g_str_hash(column->name) + column->kind;
        for (size_t choice = 1; choice < column->choice_count; choice++)
            hash = hash * 31 + g_str_hash(column->choices[choice]);
    }
    return hash;
}

static void *held_row(const struct pack_writer *writer, size_t index)
{
    return writer->held->data + index * writer->table->row_bytes;
}

static int64_t held_key(const struct pack_writer *writer, size_t index)
{
    return row_key_of(writer->table, held_row(writer, index));
}

static void spill_rows(const struct pack_writer *writer, const char *rows, size_t count)
{
    for (size_t i = 0; writer->spill && i < count; i++)
        row_insert(writer->spill, writer->table, writer->process,
                   rows + i * writer->table->row_bytes);
}

/* Replaces each text's address with its position in `texts`, to which it adds the new ones. */
static void number_texts(uint64_t *values, size_t count, GPtrArray *texts)
{
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    void *previous = NULL;

    for (size_t i = 0; i < count; i++) {
        void *text = GSIZE_TO_POINTER(values[i]);
        if (i > 0 && text == previous) {
            values[i] = values[i - 1];
            continue;
        }
        previous = text;
        values[i] = text ? GPOINTER_TO_UINT(g_hash_table_lookup(positions, text)) : 0;
        if (text && !values[i]) {
            g_ptr_array_add(texts, text);
            g_hash_table_insert(positions, text, GUINT_TO_POINTER(values[i] = texts->len));
        }
    }
}

static bool never_falls(const uint64_t *values, size_t count)
{
    size_t i = 1;
    while (i < count && values[i - 1] <= values[i])
        i++;
    return i >= count;
}

static GVariant *encode_rows(const struct pack_writer *writer, size_t count)
{
    g_autofree uint64_t *values = g_new(uint64_t, count);
    g_autofree uint8_t *data = g_malloc(CODEC_MOST_BYTES);
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    GVariantBuilder columns = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(xxay)"));

    for (size_t i = 0; i < writer->table->column_count; i++) {
        const struct row_column *column = &writer->table->columns[i];
        struct chunk_shape shape = { .row_count = (unsigned)count };
        rows_get(column, writer->held->data, count, writer->table->row_bytes, values);
        if (column->kind == MEMBER_TEXT)
            number_texts(values, count, texts);
        struct chunk_column coding = { .width = 8, .delta = never_falls(values, count) };
        size_t size = codec_encode(&coding, values, &shape, data);
        g_variant_builder_add(&columns, "(xx@ay)", shape.least, shape.greatest,
                              g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, data, size, 1));
    }
    return g_variant_ref_sink(g_variant_new(
        "(u@aaya(xxay))", (guint32)count,
        g_variant_new_bytestring_array((const char *const *)texts->pdata, texts->len), &columns));
}

static bool store_pack(const struct pack_writer *writer, size_t count, int64_t last_key,
                       GError **error)
{
    g_autoptr(GVariant) pack = encode_rows(writer, count);
    g_autoptr(sqlite3_stmt) insert =
        store_prepare(writer->store,
                      "INSERT INTO packs (process, name, layout, first_key, last_key, data)"
                      " VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                      PARAMS(cell_integer(writer->process), cell_text(writer->table->name),
                             cell_integer(pack_layout(writer->table)),
                             cell_integer(writer->next_key), cell_integer(last_key)),
                      error);
    if (!insert)
        return false;
    sqlite3_bind_blob(insert, 6, g_variant_get_data(pack), (int)g_variant_get_size(pack),
                      SQLITE_STATIC);
    return store_rerun(writer->store, insert, NO_PARAMS, error);
}

/* The rows of one key are never split. If they alone would overfill a pack, they get none. */
static bool pack_oldest(struct pack_writer *writer, GError **error)
{
    int64_t key = held_key(writer, PACK_ROWS);
    size_t count = PACK_ROWS;
    bool ok = true;

    while (count > 0 && held_key(writer, count - 1) == key)
        count--;
    if (count > 0) {
        ok = store_pack(writer, count, key - 1, error);
        writer->next_key = key;
    } else {
        while (count < writer->held->len && held_key(writer, count) == key)
            count++;
        spill_rows(writer, writer->held->data, count);
        writer->next_key = key + (key < INT64_MAX);
    }
    g_array_remove_range(writer->held, 0, (guint)count);
    return ok;
}

static bool has_same_primary_key(const struct row_table *table, const void *a, const void *b)
{
    for (unsigned i = 1; i < table->unique_columns; i++) {
        if (row_get(&table->columns[i], a) != row_get(&table->columns[i], b))
            return false;
    }
    return true;
}

/* The last row held has just been added. It goes to its place, or replaces its earlier self. */
static void settle_last(struct pack_writer *writer)
{
    const struct row_table *table = writer->table;
    size_t last = writer->held->len - 1, place = last;
    int64_t key = held_key(writer, last);

    while (place > 0 && held_key(writer, place - 1) > key)
        place--;
    for (size_t i = place; table->unique_columns && i > 0 && held_key(writer, i - 1) == key; i--) {
        if (has_same_primary_key(table, held_row(writer, i - 1), held_row(writer, last))) {
            memcpy(held_row(writer, i - 1), held_row(writer, last), table->row_bytes);
            g_array_set_size(writer->held, (guint)last);
            return;
        }
    }
    if (place < last) {
        g_autofree void *row = g_memdup2(held_row(writer, last), table->row_bytes);
        g_array_insert_vals(g_array_set_size(writer->held, (guint)last), (guint)place, row, 1);
    }
}

/* The pack that should have had the row is no longer whole, so it goes. */
static bool add_late(const struct pack_writer *writer, const void *row, GError **error)
{
    const struct row_table *table = writer->table;
    g_autofree char *rows = writer->spill ? g_malloc(PACK_ROWS * table->row_bytes) : NULL;
    int64_t id = 0;
    size_t count = 0;

    if (!store_integer(writer->store,
                       "SELECT id FROM (SELECT id, first_key FROM packs WHERE process = ?1"
                       " AND name = ?2 AND last_key >= ?3 ORDER BY last_key LIMIT 1)"
                       " WHERE first_key <= ?3",
                       PARAMS(cell_integer(writer->process), cell_text(table->name),
                              cell_integer(row_key_of(table, row))),
                       &id, error) ||
        (id && rows && !pack_read(writer->store, table, id, rows, &count, error)))
        return false;
    spill_rows(writer, rows, count);
    spill_rows(writer, row, 1);
    return !id || store_run(writer->store, "DELETE FROM packs WHERE id = ?1",
                            PARAMS(cell_integer(id)), error);
}

/* A source gives the same few texts at the same addresses, but may also use an address again. */
static const char *intern(struct pack_writer *writer, const char *text)
{
    struct given_text *recent = &writer->recent_texts[(uintptr_t)text % RECENT_TEXTS];

    if (recent->given != text || strcmp(recent->interned, text) != 0)
        *recent = (struct given_text){ text, row_intern(writer->texts, text) };
    return recent->interned;
}

bool pack_writer_add(struct pack_writer *writer, const void *row, GError **error)
{
    const struct row_table *table = writer->table;

    if (row_key_of(table, row) < writer->next_key)
        return add_late(writer, row, error);

    g_array_append_vals(writer->held, row, 1);
    char *held = held_row(writer, writer->held->len - 1);
    for (size_t i = 0; i < writer->text_count; i++) {
        const char **text = (const char **)(void *)(held + writer->text_offsets[i]);
        *text = *text ? intern(writer, *text) : NULL;
    }
    settle_last(writer);
    return writer->held->len < HELD_ROWS || pack_oldest(writer, error);
}

bool pack_writer_finish(struct pack_writer *writer, GError **error)
{
    while (writer->held->len > PACK_ROWS) {
        if (!pack_oldest(writer, error))
            return false;
    }
    size_t count = writer->held->len;
    return count == 0 || store_pack(writer, count, held_key(writer, count - 1), error);
}
