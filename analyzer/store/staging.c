#include "analyzer/store/staging.h"

#include "analyzer/store/catalog.h"
#include "analyzer/store/pages.h"
#include "analyzer/store/query.h"

bool staging_begin(struct staging *staging, struct store *recording, int64_t process,
                   GError **error)
{
    g_autofree struct process_info *info = catalog_get_process(recording, process, error);
    struct store *store = staging->store = info ? store_create_in_memory(error) : NULL;
    int64_t last_snapshot = 0;

    if (!store)
        return false;
    staging->process = process;
    staging->empty_bytes = store_used_bytes(store);
    return store_integer(recording, "SELECT seq FROM sqlite_sequence WHERE name = 'snapshots'",
                         NO_PARAMS, &last_snapshot, error) &&
           store_run(store, "INSERT INTO sqlite_sequence VALUES ('snapshots', ?1)",
                     PARAMS(cell_integer(last_snapshot)), error) &&
           catalog_put_process(store, info, &process, error);
}

void staging_clear(struct staging *staging)
{
    g_clear_pointer(&staging->store, store_close);
}

int64_t staging_bytes(const struct staging *staging)
{
    return store_used_bytes(staging->store) - staging->empty_bytes;
}

static bool copy_table(struct store *from, struct store *to, const char *table, GError **error)
{
    g_autofree char *select = g_strconcat("SELECT * FROM ", table, NULL);
    g_autoptr(sqlite3_stmt) rows = store_prepare(from, select, NO_PARAMS, error);
    if (!rows)
        return false;
    int columns = sqlite3_column_count(rows), first = g_str_equal(table, "chunks");
    g_autoptr(GString) sql = g_string_new(NULL);

    g_string_printf(sql, "REPLACE INTO %s VALUES (?", table);
    for (int i = 1; i < columns; i++)
        g_string_append(sql, ", ?");
    g_autoptr(sqlite3_stmt) insert =
        store_prepare(to, g_string_append_c(sql, ')')->str, NO_PARAMS, error);
    bool ok = insert;
    while (ok && store_next(from, rows, &ok, error)) {
        /* A chunk's id stays null, and so it gets a new one. */
        for (int i = first; ok && i < columns; i++)
            ok = sqlite3_bind_value(insert, i + 1, sqlite3_column_value(rows, i)) == SQLITE_OK ||
                 store_fail(to, error);
        ok = ok && store_rerun(to, insert, NO_PARAMS, error);
    }
    return ok;
}

/* The row in `snapshots` comes last, so that a copy that fails shows no half of one. */
bool staging_copy(const struct staging *staging, struct store *recording, GError **error)
{
    g_autoptr(sqlite3_stmt) tables =
        store_prepare(staging->store,
                      "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN"
                      " ('recording', 'processes', 'sqlite_sequence') ORDER BY name = 'snapshots'",
                      NO_PARAMS, error);
    bool ok = tables;

    while (ok && store_next(staging->store, tables, &ok, error))
        ok = copy_table(staging->store, recording, store_cell(tables, 0).text, error);
    return ok && store_run(recording,
                           "UPDATE snapshots SET number = (SELECT count(*) FROM snapshots other"
                           " WHERE other.process = snapshots.process)"
                           " WHERE id = (SELECT max(id) FROM snapshots)",
                           NO_PARAMS, error);
}
