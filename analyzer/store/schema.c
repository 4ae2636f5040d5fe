#include "analyzer/store/schema.h"

#include "analyzer/store/chunks_sql.h"
#include "analyzer/store/query.h"
#include "registry.h"

#define APPLICATION_ID 0x67637331 /* "gcs1" */

/* upgrades[N - 1] makes a file of version N look like one of version N + 1. The file is read-only,
 * so an upgrade creates temporary tables and views, which hide those of the same name in it. The
 * current version has no upgrade. */
static const char *const upgrades[] = { NULL };
#define VERSION ((int64_t)G_N_ELEMENTS(upgrades))

#define DECLARE(name) extern const struct schema_part schema_##name;
#define ADDRESS(name) &schema_##name,
EACH_SCHEMA_PART(DECLARE)
static const struct schema_part *const parts[] = { EACH_SCHEMA_PART(ADDRESS) NULL };

static bool run_script(struct store *store, const char *sql, GError **error)
{
    return !sql || sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK ||
           store_fail(store, error);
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
                                             APPLICATION_ID, (int)VERSION);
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
                store->name, (int)version, writer ? writer : "a newer gcscope", (int)VERSION);
}

/* SQLite keeps each table's statement as it was written. With ours in place, no query meets a
 * missing column, and none runs a stranger's view or computed column. */
static bool check_tables(struct store *store, GError **error)
{
    static const char opening[] = "CREATE TABLE ";
    g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(sqlite3_stmt) query =
        store_prepare(store, "SELECT sql FROM sqlite_schema WHERE sql NOT NULL", NO_PARAMS, error);
    bool ok = query;
    while (ok && store_next(store, query, &ok, error))
        g_hash_table_add(found, g_strdup((const char *)sqlite3_column_text(query, 0)));

    for (const struct schema_part *const *part = parts; ok && *part; part++) {
        g_auto(GStrv) statements = g_strsplit((*part)->tables, ";", -1);
        for (char **sql = statements; ok && *sql; sql++) {
            if (!g_str_has_prefix(*sql, opening) || g_hash_table_contains(found, *sql))
                continue;
            const char *name = *sql + strlen(opening);
            ok = FAIL(error, "%s is damaged: its table %.*s is missing or has been altered",
                      store->name, (int)strcspn(name, " "), name);
        }
    }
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
    if (version > VERSION)
        return refuse_newer(store, version, error);

    bool ok = version < VERSION || check_tables(store, error);
    for (; ok && version <= VERSION; version++)
        ok = run_script(store, upgrades[version - 1], error);
    return ok && add_functions(store, error);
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
