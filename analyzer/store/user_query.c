#include "analyzer/store/user_query.h"

#include "analyzer/store/query.h"
#include "analyzer/store/schema.h"

#define STEPS_BETWEEN_LOOKS                                              \
    100000 /* of SQLite's virtual machine, which take a few milliseconds \
            */

struct user_query {
    struct store *store;
    sqlite3_stmt *statement;
};

bool user_query_allow(struct store *store, GError **error)
{
    /* A large GROUP BY or ORDER BY then sorts on other cores while its rows are still being read.
     */
    sqlite3_limit(store->db, SQLITE_LIMIT_WORKER_THREADS, (int)g_get_num_processors());
    return schema_extend_sql(store, error);
}

static bool is_empty_statement(struct store *store, const char *sql)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    return sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL) == SQLITE_OK && !statement;
}

static bool explain_refusal(struct store *store, GError **error)
{
    if (sqlite3_errcode(store->db) != SQLITE_ERROR)
        return store_fail(store, error);
    const char *message = sqlite3_errmsg(store->db);
    return FAIL(error, "%s%s", message,
                g_str_has_prefix(message, "no such")
                    ? "; `gcscope sql FILE` lists the tables and their columns"
                    : "");
}

static sqlite3_stmt *prepare_question(struct store *store, const char *sql, GError **error)
{
    g_autoptr(sqlite3_stmt) query = NULL;
    const char *rest;
    if (sqlite3_prepare_v2(store->db, sql, -1, &query, &rest) != SQLITE_OK)
        explain_refusal(store, error);
    else if (query && !sqlite3_stmt_readonly(query))
        FAIL(error, "a recording is read-only: the statement would change it");
    else if (!query || sqlite3_column_count(query) == 0)
        FAIL(error, "the statement is not a query");
    else if (!is_empty_statement(store, rest))
        FAIL(error, "sql takes one statement at a time");
    else
        return g_steal_pointer(&query);
    return NULL;
}

/* Values and headings stay as the query made them. A name that is taken gets a number, because
 * JSON would keep only one of the two. */
static void set_plain_columns(struct table *out, sqlite3_stmt *query)
{
    int count = sqlite3_column_count(query);
    g_autofree struct column *columns = g_new(struct column, count);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = 0; i < count; i++) {
        const char *heading = sqlite3_column_name(query, i);
        char *name = g_strdup(heading);
        for (int copy = 2; g_hash_table_contains(taken, name); copy++) {
            g_free(name);
            name = g_strdup_printf("%s_%d", heading, copy);
        }
        g_hash_table_add(taken, name);
        columns[i] = (struct column){ .name = name, .kind = COLUMN_NUMBER, .heading = heading };
    }
    table_set_columns(out, columns, count);
}

bool user_query_list_tables(struct store *store, struct table *out, GError **error)
{
    static const struct column columns[] = { { .name = "table", .kind = COLUMN_TEXT },
                                             { .name = "columns", .kind = COLUMN_TEXT } };
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    return store_fill_table(
        store,
        "SELECT t.name, (SELECT group_concat(c.name, ' ') FROM pragma_table_info(t.name) c) AS list"
        " FROM (SELECT name FROM sqlite_schema WHERE type = 'table'"
        "       UNION SELECT name FROM sqlite_temp_schema WHERE type IN ('table', 'view')"
        "       UNION SELECT name FROM pragma_module_list"
        "        WHERE name NOT LIKE 'json%' AND name NOT LIKE 'pragma%') t"
        " WHERE t.name NOT LIKE 'sqlite%' ORDER BY 1",
        NO_PARAMS, out, error);
}

struct user_query *user_query_open(struct store *store, const char *sql, struct table *out,
                                   GError **error)
{
    struct user_query query = { store, prepare_question(store, sql, error) };
    if (!query.statement)
        return NULL;
    set_plain_columns(out, query.statement);
    return g_memdup2(&query, sizeof query);
}

void user_query_close(struct user_query *query)
{
    sqlite3_progress_handler(query->store->db, 0, NULL, NULL);
    sqlite3_finalize(query->statement);
    g_free(query);
}

void user_query_watch(struct user_query *query, int (*is_abandoned)(void *context), void *context)
{
    sqlite3_progress_handler(query->store->db, STEPS_BETWEEN_LOOKS, is_abandoned, context);
}

bool user_query_next(struct user_query *query, bool *ok, GError **error)
{
    return store_next(query->store, query->statement, ok, error);
}

struct cell user_query_cell(struct user_query *query, size_t column)
{
    return store_cell(query->statement, (int)column);
}
