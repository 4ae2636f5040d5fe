#include "analyzer/cli/command.h"
#include "analyzer/import/import.h"
#include "analyzer/store/heap/sql_field.h"
#include "analyzer/store/query.h"
#include "analyzer/store/schema.h"
#include "analyzer/values/lookup.h"

/* A query sees so much of each string, which keeps it within SQLite's own limit. */
#define CHARACTERS_IN_QUERIES 100000000

static char *dump_path;

static const GOptionEntry options[] = { DUMP_OPTION(dump_path), { 0 } };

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

static bool list_tables(struct store *store, struct table *out, GError **error)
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

static bool read_field(void *lookup, const struct field_question *question, struct cell *answer,
                       GError **error)
{
    return field_lookup_read(lookup, question->snapshot, question->id, question->path, answer,
                             error);
}

/* A query compares and groups whole strings, so they are cut only here, on their way out. */
static bool fill_rows(struct store *store, sqlite3_stmt *query, const struct field_lookup *lookup,
                      struct table *out, GError **error)
{
    g_autofree struct cell *cells = g_new(struct cell, out->column_count);
    g_autoptr(GPtrArray) cut_texts = g_ptr_array_new_with_free_func(g_free);
    bool ok = true;
    for (bool more = true; more && store_next(store, query, &ok, error);) {
        for (size_t i = 0; i < out->column_count; i++) {
            cells[i] = store_cell(query, (int)i);
            cells[i].is_exact = field_lookup_was_used(lookup);
            char *cut = cells[i].kind == CELL_TEXT && field_lookup_was_used(lookup)
                            ? value_text_cut(cells[i].text, CHARACTERS_AS_DATA)
                            : NULL;
            if (cut) {
                g_ptr_array_add(cut_texts, cut);
                cells[i].text = cut;
            }
        }
        more = table_add_row(out, 0, cells, out->column_count);
        if (cut_texts->len > 0)
            g_ptr_array_set_size(cut_texts, 0);
    }
    return ok;
}

static bool run(struct invocation *call, GError **error)
{
    import_want_every_row();
    const struct scope *scope = cli_open(call, call->arguments[0], error);
    if (!scope || !schema_extend_sql(scope->store, error))
        return false;
    if (scope->snapshot)
        return FAIL(error, "sql sees every snapshot: pick one in the query, not with @");

    struct table *out = cli_table(call, "rows", NULL);
    if (call->argument_count == 1) {
        out->limit = TABLE_UNLIMITED;
        return list_tables(scope->store, out, error);
    }
    /* A large GROUP BY or ORDER BY then sorts on other cores while its rows are still being read.
     */
    sqlite3_limit(scope->store->db, SQLITE_LIMIT_WORKER_THREADS, (int)g_get_num_processors());
    g_autoptr(FieldLookup) lookup = field_lookup_new(
        scope->store, dump_path,
        &(struct value_style){ .text_limit = CHARACTERS_IN_QUERIES, .has_numeric_flags = true });
    if (!heap_add_field_function(scope->store, read_field, lookup, error))
        return false;
    g_autoptr(sqlite3_stmt) query = prepare_question(scope->store, call->arguments[1], error);
    if (!query)
        return false;
    set_plain_columns(out, query);
    return fill_rows(scope->store, query, lookup, out, error) &&
           field_lookup_finish(lookup, out, error);
}

const struct command command_sql = {
    .name = "sql",
    .usage = "FILE [QUERY]",
    .summary = "Ask anything else, in SQLite's SQL",
    .details = "Without a query, lists the tables and their columns. A query cannot change FILE. "
               "field(id, 'customer.name') reads an object's value from the dump.",
    .example = "gcscope sql app.gcs 'SELECT pid, name, runtime FROM processes'",
    .takes = TAKES_TABLE | TAKES_VALUES,
    .min_arguments = 1,
    .max_arguments = 2,
    .options = options,
    .run = run,
};
