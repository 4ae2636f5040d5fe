#include "analyzer/store/schema.h"

#include "analyzer/store/chunks_sql.h"
#include "analyzer/store/connection.h"
#include "analyzer/store/query.h"
#include "analyzer/store/upgrade.h"
#include "registry.h"
#include "version.h"

#define APPLICATION_ID 0x67637331 /* "gcs1" */

/* The tables of each older format, from version 1 on. */
static const char *const older_tables[] = { format_1_tables };
G_STATIC_ASSERT(G_N_ELEMENTS(older_tables) == FORMAT_VERSION - 1);

#define DECLARE(name) extern const struct schema_part schema_##name;
#define ADDRESS(name) &schema_##name,
EACH_SCHEMA_PART(DECLARE)
static const struct schema_part *const parts[] = { EACH_SCHEMA_PART(ADDRESS) NULL };

static bool run_script(struct store *store, const char *sql, GError **error)
{
    return !sql || store_execute(store, sql, error);
}

static bool add_functions(struct store *store, GError **error)
{
    bool ok = true;
    for (const struct schema_part *const *part = parts; ok && *part; part++)
        ok = !(*part)->add_functions || (*part)->add_functions(store, error);
    return ok;
}

bool schema_create(struct store *store, GError **error)
{
    g_autofree char *stamp = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                             APPLICATION_ID, FORMAT_VERSION);
    bool ok = run_script(store, stamp, error);
    for (const struct schema_part *const *part = parts; ok && *part; part++)
        ok = run_script(store, (*part)->tables, error);
    return ok && add_functions(store, error) &&
           store_run(store, "INSERT INTO recording VALUES (?1)",
                     PARAMS(cell_text("gcscope " GCSCOPE_VERSION)), error);
}

static bool refuse_newer(struct store *store, int64_t version, GError **error)
{
    g_autoptr(sqlite3_stmt) query =
        store_prepare(store, "SELECT substr(writer, 1, 40) FROM recording", NO_PARAMS, NULL);
    const char *writer = query && sqlite3_step(query) == SQLITE_ROW
                             ? (const char *)sqlite3_column_text(query, 0)
                             : NULL;
    return FAIL(error,
                "%s has format version %d, from %s; this gcscope, " GCSCOPE_VERSION
                ", reads up to version %d, so a newer one is needed",
                store->name, (int)version, writer ? writer : "a newer gcscope", FORMAT_VERSION);
}

static bool check_script(struct store *store, GHashTable *found, const char *script, GError **error)
{
    g_autoptr(GHashTable) tables = tables_of_script(script);
    const char *name, *statement;
    GHashTableIter each;

    g_hash_table_iter_init(&each, tables);
    while (g_hash_table_iter_next(&each, (void **)&name, (void **)&statement))
        if (!g_hash_table_contains(found, statement))
            return FAIL(error, "%s is damaged: its table %s is missing or has been altered",
                        store->name, name);
    return true;
}

/* SQLite keeps each table's statement as it was written. If the file has the very statements of
 * its version, no query meets a missing column, and none runs a stranger's computed column. */
static bool check_tables(struct store *store, int version, GError **error)
{
    g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(sqlite3_stmt) query =
        store_prepare(store, "SELECT sql FROM sqlite_schema WHERE sql NOT NULL", NO_PARAMS, error);
    bool ok = query;
    while (ok && store_next(store, query, &ok, error))
        g_hash_table_add(found, g_strdup((const char *)sqlite3_column_text(query, 0)));

    if (version < FORMAT_VERSION)
        return ok && check_script(store, found, older_tables[version - 1], error);
    for (const struct schema_part *const *part = parts; ok && *part; part++)
        ok = check_script(store, found, (*part)->tables, error);
    return ok;
}

bool schema_check(struct store *store, GError **error)
{
    int64_t application = 0, version = 0;
    if (!store_integer(store, "PRAGMA application_id", NO_PARAMS, &application, error) ||
        !store_integer(store, "PRAGMA user_version", NO_PARAMS, &version, error))
        return false;
    if (application != APPLICATION_ID || version < 1)
        return FAIL(error, "%s is a SQLite database, but not a gcscope recording", store->name);
    if (version > FORMAT_VERSION)
        return refuse_newer(store, version, error);
    return check_tables(store, (int)version, error) && add_functions(store, error) &&
           (version == FORMAT_VERSION ||
            upgrade_store(store, (int)version, older_tables[version - 1], parts, error));
}

bool schema_extend_sql(struct store *store, GError **error)
{
    for (const struct schema_part *const *part = parts; *part; part++) {
        const struct chunk_table *const *tables = (*part)->chunk_tables;
        for (; tables && *tables; tables++)
            if (!chunks_show_to_sql(store, *tables, error))
                return false;
        if (((*part)->extend_sql && !(*part)->extend_sql(store, error)) ||
            !run_script(store, (*part)->views, error))
            return false;
    }
    return true;
}
