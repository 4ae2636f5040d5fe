#include "analyzer/store/timeline/row_inserter.h"

#include "analyzer/store/timeline/row_queue.h"

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

void row_inserter_open(struct row_inserter *inserter, struct store *store)
{
    *inserter =
        (struct row_inserter){ .store = store,
                               .statements = g_hash_table_new_full(NULL, NULL, NULL, finalize) };
}

void row_inserter_close(struct row_inserter *inserter)
{
    g_clear_pointer(&inserter->queue, row_queue_free);
    g_hash_table_unref(inserter->statements);
    g_clear_error(&inserter->error);
}

static sqlite3_stmt *prepare_insert(struct row_inserter *inserter, const struct row_table *table)
{
    g_autoptr(GString) sql = g_string_new(NULL);

    g_string_printf(sql, "REPLACE INTO %s (process, ", table->name);
    row_table_append_names(table, sql);
    g_string_append(sql, ") VALUES (?");
    for (size_t i = 0; i < table->column_count; i++)
        g_string_append(sql, ", ?");
    g_string_append_c(sql, ')');
    return store_prepare(inserter->store, sql->str, NO_PARAMS, &inserter->error);
}

void row_insert(struct row_inserter *inserter, const struct row_table *table, int64_t process,
                const void *row)
{
    if (inserter->error)
        return;
    sqlite3_stmt *insert = g_hash_table_lookup(inserter->statements, table);
    if (!insert) {
        if (!(insert = prepare_insert(inserter, table)))
            return;
        g_hash_table_insert(inserter->statements, (void *)table, insert);
    }

    struct cell cells[1 + MOST_ROW_COLUMNS];
    struct params params = { cells, 1 + table->column_count };
    cells[0] = cell_integer(process);
    row_to_cells(table, row, cells + 1);
    if (inserter->queue)
        row_queue_add(inserter->queue, insert, params);
    else
        store_rerun(inserter->store, insert, params, &inserter->error);
}

bool row_inserter_check(const struct row_inserter *inserter, GError **error)
{
    if (inserter->error)
        g_propagate_error(error, g_error_copy(inserter->error));
    return !inserter->error;
}
