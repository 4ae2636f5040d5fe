#include "analyzer/store/upgrade.h"

#include <string.h>

#include "analyzer/store/connection.h"
#include "analyzer/store/query.h"

#define CREATE_TABLE "CREATE TABLE "

/* One table that is being brought up to date. */
struct reshaping {
    struct store *store;
    int version; /* of the file */
    const struct schema_part *part;
    const char *name;
    const char *statement, *old_statement; /* the latter is NULL if the file lacks the table */
};

GHashTable *tables_of_script(const char *script)
{
    GHashTable *tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) statements = g_strsplit(script, ";", -1);

    for (char **sql = statements; *sql; sql++) {
        if (!g_str_has_prefix(*sql, CREATE_TABLE))
            continue;
        const char *name = *sql + strlen(CREATE_TABLE);
        g_hash_table_insert(tables, g_strndup(name, strcspn(name, " ")), g_strdup(*sql));
    }
    return tables;
}

G_GNUC_PRINTF(3, 4)
static bool execute(struct store *store, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sql = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return store_execute(store, sql, error);
}

static bool applies(const struct reshaping *table, const struct upgrade *upgrade)
{
    return upgrade->version > table->version && g_strcmp0(upgrade->table, table->name) == 0;
}

static bool has_upgrades(const struct reshaping *table)
{
    for (const struct upgrade *step = table->part->upgrades; step && step->version; step++)
        if (applies(table, step))
            return true;
    return false;
}

/* The SQL that an upgrade gives for a column, or for the whole table if `column` is NULL. */
static const char *upgrade_sql(const struct reshaping *table, const char *column)
{
    for (const struct upgrade *step = table->part->upgrades; step && step->version; step++)
        if (applies(table, step) && g_strcmp0(step->column, column) == 0)
            return step->sql;
    return NULL;
}

static void append_value(GString *values, const struct reshaping *table, const char *column,
                         const char *default_value)
{
    const char *sql = upgrade_sql(table, column);

    if (!sql && sqlite3_table_column_metadata(table->store->db, "main", table->name, column, NULL,
                                              NULL, NULL, NULL, NULL) == SQLITE_OK)
        g_string_append_printf(values, "\"%s\"", column);
    else
        g_string_append(values, sql ? sql : default_value ? default_value : "NULL");
}

/* Lists the current columns, and what each is in a row of the file. */
static bool list_columns(const struct reshaping *table, GString *names, GString *values,
                         GError **error)
{
    enum { NAME = 1, DEFAULT_VALUE = 4 };
    g_autofree char *sql = g_strdup_printf("PRAGMA temp.table_info(%s)", table->name);
    g_autoptr(sqlite3_stmt) columns = store_prepare(table->store, sql, NO_PARAMS, error);
    bool ok = columns;

    while (ok && store_next(table->store, columns, &ok, error)) {
        const char *name = (const char *)sqlite3_column_text(columns, NAME);
        g_string_append(values, names->len ? ", " : "");
        g_string_append_printf(names, "%s\"%s\"", names->len ? ", " : "", name);
        append_value(values, table, name,
                     (const char *)sqlite3_column_text(columns, DEFAULT_VALUE));
    }
    return ok;
}

/* A view costs nothing until it is read, but it has no rowid. A table without a key needs its
 * rowid, which is the order of its rows, so such a table is copied. */
static bool reshape(const struct reshaping *table, GError **error)
{
    struct store *store = table->store;
    const char *name = table->name, *rows = upgrade_sql(table, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);

    if (!execute(store, error, "CREATE TEMP TABLE %s", table->statement + strlen(CREATE_TABLE)))
        return false;
    if (!rows && !table->old_statement)
        return true;
    if (!list_columns(table, names, values, error))
        return false;
    if (!strstr(table->statement, "PRIMARY KEY"))
        return rows ? execute(store, error, "INSERT INTO temp.%s %s", name, rows)
                    : execute(store, error, "INSERT INTO temp.%s SELECT %s FROM main.%s", name,
                              values->str, name);

    g_autofree char *select =
        rows ? g_strdup(rows) : g_strdup_printf("SELECT %s FROM main.%s", values->str, name);
    return execute(store, error, "DROP TABLE temp.%s; CREATE TEMP VIEW %s (%s) AS %s", name, name,
                   names->str, select);
}

static bool reshape_part(struct store *store, int version, GHashTable *old_tables,
                         const struct schema_part *part, GError **error)
{
    g_autoptr(GHashTable) tables = tables_of_script(part->tables);
    struct reshaping table = { .store = store, .version = version, .part = part };
    GHashTableIter each;

    g_hash_table_iter_init(&each, tables);
    while (g_hash_table_iter_next(&each, (void **)&table.name, (void **)&table.statement)) {
        table.old_statement = g_hash_table_lookup(old_tables, table.name);
        bool is_current = g_strcmp0(table.statement, table.old_statement) == 0;
        if ((!is_current || has_upgrades(&table)) && !reshape(&table, error))
            return false;
    }
    return true;
}

bool upgrade_store(struct store *store, int version, const char *old_script,
                   const struct schema_part *const *parts, GError **error)
{
    g_autoptr(GHashTable) old_tables = tables_of_script(old_script);
    bool ok = true;

    for (const struct schema_part *const *part = parts; ok && *part; part++)
        ok = reshape_part(store, version, old_tables, *part, error);
    for (const struct schema_part *const *part = parts; ok && *part; part++)
        for (const struct upgrade *step = (*part)->upgrades; ok && step && step->version; step++)
            ok = step->version <= version || !step->run || step->run(store, error);
    return ok;
}
