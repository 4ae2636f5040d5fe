#include <string.h>

#include "analyzer/store/codec.h"
#include "analyzer/store/timeline/packs.h"

/* Rows are filled a few at a time, so that they stay in the nearest cache for all the columns. */
#define TILE_BYTES 16384

GArray *packs_list(struct store *store, const struct row_table *table, int64_t process,
                   int64_t least_key, int64_t greatest_key, GError **error)
{
    g_autoptr(GArray) packs = g_array_new(false, false, sizeof(struct pack));
    sqlite3_stmt *query = store_borrow(
        store,
        "SELECT id, first_key, last_key FROM packs WHERE process = ?1 AND name = ?2"
        " AND layout = ?3 AND last_key >= ?4 AND first_key <= ?5 ORDER BY last_key",
        PARAMS(cell_integer(process), cell_text(table->name), cell_integer(pack_layout(table)),
               cell_integer(least_key), cell_integer(greatest_key)),
        error);
    bool ok = query;

    while (ok && store_next(store, query, &ok, error)) {
        struct pack pack = { sqlite3_column_int64(query, 0), sqlite3_column_int64(query, 1),
                             sqlite3_column_int64(query, 2) };
        if (pack.first_key > pack.last_key || pack.first_key > greatest_key ||
            pack.last_key < least_key ||
            (packs->len &&
             pack.first_key <= g_array_index(packs, struct pack, packs->len - 1).last_key))
            ok = FAIL(error, "%s is damaged: the packs of %s overlap", store->name, table->name);
        g_array_append_val(packs, pack);
    }
    store_give_back(store, query);
    return ok ? g_steal_pointer(&packs) : NULL;
}

/* A pack that is missing comes back empty, and so fails to decode. */
static GVariant *fetch(struct store *store, int64_t id, GError **error)
{
    sqlite3_stmt *query = store_borrow(store, "SELECT data FROM packs WHERE id = ?1",
                                       PARAMS(cell_integer(id)), error);
    bool ok = query, found = ok && store_next(store, query, &ok, error);
    const void *blob = found ? sqlite3_column_blob(query, 0) : NULL;
    g_autoptr(GBytes) data = g_bytes_new(blob, blob ? (size_t)sqlite3_column_bytes(query, 0) : 0);

    store_give_back(store, query);
    return ok ? g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(PACK_TYPE), data, false))
              : NULL;
}

/* The first is NULL, which stands for no text. */
static GPtrArray *intern_texts(GVariant *texts)
{
    GPtrArray *interned = g_ptr_array_new();

    g_ptr_array_add(interned, NULL);
    for (size_t i = 0; i < g_variant_n_children(texts); i++) {
        g_autoptr(GVariant) text = g_variant_get_child_value(texts, i);
        g_ptr_array_add(interned, (char *)g_intern_string(g_variant_get_bytestring(text)));
    }
    return interned;
}

/* Most columns have one value throughout. That is given once, and `*is_constant` is set. */
static bool decode_column(GVariant *coded, const struct row_column *column, const GPtrArray *texts,
                          unsigned count, uint64_t *values, bool *is_constant)
{
    g_autoptr(GVariant) chunk = NULL;
    struct chunk_shape shape = { .row_count = count };
    size_t size;

    g_variant_get(coded, "(xx@ay)", &shape.least, &shape.greatest, &chunk);
    const uint8_t *data = g_variant_get_fixed_array(chunk, &size, 1);
    *is_constant = shape.least == shape.greatest;
    values[0] = (uint64_t)shape.least;
    if (!*is_constant &&
        !codec_decode(&(struct chunk_column){ .width = 8 }, &shape, data, size, values, 8))
        return false;
    if (column->kind != MEMBER_TEXT)
        return true;
    if (shape.least < 0 || shape.greatest >= texts->len)
        return false;
    for (unsigned i = 0; i < (*is_constant ? 1 : count); i++)
        values[i] = (uintptr_t)texts->pdata[values[i]];
    return true;
}

static bool decode(GVariant *pack, const struct row_table *table, char *rows, size_t *count)
{
    g_autoptr(GVariant) listed_texts = NULL;
    g_autoptr(GVariant) columns = NULL;
    guint32 row_count;

    g_variant_get(pack, "(u@aay@a(xxay))", &row_count, &listed_texts, &columns);
    if (row_count < 1 || row_count > PACK_ROWS ||
        g_variant_n_children(columns) != table->column_count)
        return false;
    g_autoptr(GPtrArray) texts = intern_texts(listed_texts);
    g_autofree uint64_t *values = g_new(uint64_t, table->column_count * row_count);
    size_t tile_rows = MIN(TILE_BYTES / table->row_bytes, row_count);
    g_autofree char *tile = g_malloc0(tile_rows * table->row_bytes);
    bool is_constant[MOST_ROW_COLUMNS];

    for (size_t i = 0; i < table->column_count; i++) {
        g_autoptr(GVariant) coded = g_variant_get_child_value(columns, i);
        uint64_t *own = values + i * row_count;
        if (!decode_column(coded, &table->columns[i], texts, row_count, own, &is_constant[i]))
            return false;
        if (is_constant[i])
            rows_set(&table->columns[i], own, 1, tile, 0);
    }
    for (size_t row = 1; row < tile_rows; row++)
        memcpy(tile + row * table->row_bytes, tile, table->row_bytes);

    for (size_t first = 0; first < row_count; first += tile_rows) {
        size_t length = MIN(tile_rows, row_count - first);
        for (size_t i = 0; i < table->column_count; i++) {
            if (!is_constant[i])
                rows_set(&table->columns[i], values + i * row_count + first, length, tile,
                         table->row_bytes);
        }
        memcpy(rows + first * table->row_bytes, tile, length * table->row_bytes);
    }
    *count = row_count;
    return true;
}

bool pack_read(struct store *store, const struct row_table *table, int64_t id, void *rows,
               size_t *count, GError **error)
{
    g_autoptr(GVariant) pack = fetch(store, id, error);
    return pack &&
           (decode(pack, table, rows, count) ||
            FAIL(error, "%s is damaged: a pack of %s cannot be read", store->name, table->name));
}
