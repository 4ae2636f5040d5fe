#include "analyzer/store/timeline/old_rows.h"

#include <string.h>

#include "analyzer/model/timeline/sums.h"
#include "analyzer/store/file/btree.h"
#include "analyzer/store/timeline/upgrades.h"

#define TILE_ROWS 64 /* are filled at a time, column by column */
#define RECENT_TEXTS 64

struct old_table {
    struct file_reader *file;
    uint32_t root_page;
    size_t field_count;
    const struct row_column *columns[MOST_RECORD_FIELDS]; /* of each field but the process */
};

static const struct row_column *find_column(const struct row_table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++) {
        if (g_strcmp0(table->columns[i].name, name) == 0)
            return &table->columns[i];
    }
    return NULL;
}

/* Each packed table starts with the process and its key, and any primary key is its first columns.
 * So a record has the columns in the order of the table's statement. */
struct old_table *old_table_find(struct store *store, const struct row_table *table)
{
    enum { NAME = 1 };
    int64_t version = 0, root_page = 0;

    if (!table->packed || !store->file ||
        !store_integer(store, "PRAGMA user_version", NO_PARAMS, &version, NULL) || version != 1 ||
        !store_integer(store,
                       "SELECT rootpage FROM main.sqlite_schema WHERE type = 'table' AND name = ?1",
                       PARAMS(cell_text(table->name)), &root_page, NULL))
        return NULL;
    struct old_table old = { .file = store->file, .root_page = (uint32_t)root_page };
    g_autofree char *sql = g_strdup_printf("PRAGMA main.table_info(%s)", table->name);
    g_autoptr(sqlite3_stmt) columns = store_prepare(store, sql, NO_PARAMS, NULL);
    bool ok = columns;

    while (ok && old.field_count < MOST_RECORD_FIELDS && store_next(store, columns, &ok, NULL)) {
        const char *name = (const char *)sqlite3_column_text(columns, NAME);
        const struct row_column *column = old.columns[old.field_count] = find_column(table, name);
        ok = old.field_count++ == 0 || (column && column->kind != MEMBER_REAL);
    }
    return ok && old.columns[1] == table->columns ? g_memdup2(&old, sizeof old) : NULL;
}

struct old_rows_reading {
    const struct old_table *old;
    const struct row_table *table;
    row_taker *take;
    void *context;
    char *tile;
    size_t count; /* of the records in `values` */
    uint64_t values[MOST_RECORD_FIELDS][TILE_ROWS];
    struct recent_text {
        const char *interned;
        size_t length;
    } recent[RECENT_TEXTS];
};

static const char *intern(struct old_rows_reading *reading, const char *text, size_t length)
{
    size_t hash = length ? length + (size_t)(uint8_t)text[0] * 7 + (uint8_t)text[length - 1] : 0;
    struct recent_text *recent = &reading->recent[hash % RECENT_TEXTS];

    if (!recent->interned || recent->length != length ||
        memcmp(recent->interned, text, length) != 0) {
        g_autofree char *ended = g_strndup(text, length);
        *recent = (struct recent_text){ g_intern_string(ended), strlen(ended) };
    }
    return recent->interned;
}

static bool pass_on_tile(struct old_rows_reading *reading)
{
    size_t count = reading->count, row_bytes = reading->table->row_bytes;

    reading->count = 0;
    for (size_t i = 1; i < reading->old->field_count; i++)
        rows_set(reading->old->columns[i], reading->values[i], count, reading->tile, row_bytes);
    return count == 0 || (timeline_upgrade_rows(reading->table, reading->tile, count) &&
                          reading->take(reading->tile, count, reading->context));
}

/* A value of another type than its column's is left for SQLite to convert. */
static bool take_record(const struct record_field *fields, void *context)
{
    struct old_rows_reading *reading = context;
    size_t field_count = reading->old->field_count, row = reading->count;

    for (size_t i = 1; i < field_count; i++) {
        const struct row_column *column = reading->old->columns[i];
        bool wants_text = column->kind == MEMBER_TEXT || column->kind == MEMBER_CHOICE;
        uint64_t value = (uint64_t)fields[i].value;

        if (fields[i].kind == FIELD_NULL)
            value = column->kind == MEMBER_FIGURE ? (uint64_t)UNRECORDED : 0;
        else if (wants_text != (fields[i].kind == FIELD_TEXT))
            return false;
        else if (column->kind == MEMBER_TEXT)
            value = (uintptr_t)intern(reading, fields[i].text, value);
        else if (column->kind == MEMBER_CHOICE)
            value = row_find_choice(column, intern(reading, fields[i].text, value));
        reading->values[i][row] = value;
    }
    return ++reading->count < TILE_ROWS || pass_on_tile(reading);
}

bool old_table_read(const struct old_table *old, const struct row_range *range, const void *sample,
                    row_taker *take, void *context)
{
    size_t row_bytes = range->table->row_bytes;
    g_autofree char *tile = g_malloc_n(TILE_ROWS, row_bytes);
    struct old_rows_reading reading = { old, range->table, take, context, .tile = tile };
    struct btree_range records = { old->file,      old->root_page,   old->field_count,
                                   range->process, range->least_key, range->greatest_key };

    for (size_t row = 0; row < TILE_ROWS; row++)
        memcpy(tile + row * row_bytes, sample, row_bytes);
    return btree_walk(&records, take_record, &reading) && pass_on_tile(&reading);
}
