#include "analyzer/store/query.h"

#include <string.h>

#define MOST_IDLE 64

static bool bind(struct store *store, sqlite3_stmt *statement, struct params params, GError **error)
{
    int count = MIN((int)params.count, sqlite3_bind_parameter_count(statement));
    for (int i = 0; i < count; i++) {
        struct cell cell = params.cells[i];
        int code = cell.kind == CELL_INTEGER ? sqlite3_bind_int64(statement, i + 1, cell.integer)
                   : cell.kind == CELL_REAL  ? sqlite3_bind_double(statement, i + 1, cell.real)
                   : cell.kind == CELL_TEXT
                       ? sqlite3_bind_text(statement, i + 1, cell.text, -1, SQLITE_TRANSIENT)
                       : sqlite3_bind_null(statement, i + 1);
        if (code != SQLITE_OK)
            return store_fail(store, error);
    }
    return true;
}

sqlite3_stmt *store_prepare(struct store *store, const char *sql, struct params params,
                            GError **error)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    if (sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL) != SQLITE_OK) {
        store_fail(store, error);
        return NULL;
    }
    return bind(store, statement, params, error) ? g_steal_pointer(&statement) : NULL;
}

sqlite3_stmt *store_borrow(struct store *store, const char *sql, struct params params,
                           GError **error)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    if (!store->statements ||
        !g_hash_table_steal_extended(store->statements, sql, NULL, (void **)&statement))
        return store_prepare(store, sql, params, error);
    return bind(store, statement, params, error) ? g_steal_pointer(&statement) : NULL;
}

void store_give_back(struct store *store, sqlite3_stmt *statement)
{
    if (!statement || !store->statements || g_hash_table_size(store->statements) == MOST_IDLE) {
        sqlite3_finalize(statement);
        return;
    }
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    g_hash_table_replace(store->statements, (char *)sqlite3_sql(statement), statement);
}

bool store_next(struct store *store, sqlite3_stmt *query, bool *ok, GError **error)
{
    /* Held until the error is read, which another thread's call would replace. */
    sqlite3_mutex *mutex = sqlite3_db_mutex(store->db);
    sqlite3_mutex_enter(mutex);
    int code = sqlite3_step(query);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        *ok = store_fail(store, error);
    sqlite3_mutex_leave(mutex);
    return code == SQLITE_ROW;
}

struct cell store_cell(sqlite3_stmt *query, int column)
{
    sqlite3_value *value = sqlite3_column_value(query, column);
    switch (sqlite3_value_type(value)) {
    case SQLITE_NULL:
        return cell_null();
    case SQLITE_INTEGER:
        return cell_integer(sqlite3_value_int64(value));
    case SQLITE_FLOAT:
        return cell_real(sqlite3_value_double(value));
    default:
        return cell_text((const char *)sqlite3_column_text(query, column));
    }
}

bool store_rerun(struct store *store, sqlite3_stmt *statement, struct params params, GError **error)
{
    bool ok = bind(store, statement, params, error);
    while (ok && store_next(store, statement, &ok, error))
        continue;
    sqlite3_reset(statement);
    return ok;
}

bool store_run(struct store *store, const char *sql, struct params params, GError **error)
{
    g_autoptr(sqlite3_stmt) statement = store_prepare(store, sql, params, error);
    return statement && store_rerun(store, statement, NO_PARAMS, error);
}

bool store_integer(struct store *store, const char *sql, struct params params, int64_t *value,
                   GError **error)
{
    sqlite3_stmt *query = store_borrow(store, sql, params, error);
    bool ok = query;
    if (ok && store_next(store, query, &ok, error) && sqlite3_column_type(query, 0) != SQLITE_NULL)
        *value = sqlite3_column_int64(query, 0);
    store_give_back(store, query);
    return ok;
}

static enum column_kind kind_from_name(const char *name)
{
    static const struct {
        const char *last_word;
        enum column_kind kind;
    } kinds[] = { { "bytes", COLUMN_BYTES },
                  { "ms", COLUMN_MS },
                  { "count", COLUMN_COUNT },
                  { "share", COLUMN_SHARE } };

    const char *underscore = strrchr(name, '_');
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (strcmp(underscore ? underscore + 1 : name, kinds[i].last_word) == 0)
            return kinds[i].kind;
    return COLUMN_NUMBER;
}

bool store_fill_table_from(struct store *store, sqlite3_stmt *query, struct table *out,
                           GError **error)
{
    int count = sqlite3_column_count(query);
    if (!out->columns) {
        g_autofree struct column *columns = g_new0(struct column, count);
        for (int i = 0; i < count; i++) {
            columns[i].name = sqlite3_column_name(query, i);
            columns[i].kind = kind_from_name(columns[i].name);
        }
        table_set_columns(out, columns, count);
    }

    g_autofree struct cell *cells = g_new(struct cell, count);
    bool ok = true;
    while (store_next(store, query, &ok, error)) {
        for (int i = 0; i < count; i++)
            cells[i] = store_cell(query, i);
        if (!table_add_row(out, 0, cells, count))
            break;
    }
    return ok;
}

bool store_fill_table(struct store *store, const char *sql, struct params params, struct table *out,
                      GError **error)
{
    g_autoptr(sqlite3_stmt) query = store_prepare(store, sql, params, error);
    return query && store_fill_table_from(store, query, out, error);
}

int store_fail_virtual_table(sqlite3_vtab *table, GError *error)
{
    g_assert(error);
    sqlite3_free(table->zErrMsg);
    table->zErrMsg = sqlite3_mprintf("%s", error->message);
    g_error_free(error);
    return SQLITE_ERROR;
}
