/* Opens a recording for reading. It may come from anyone, or from a recorder that was killed. */
#include <string.h>

#include "analyzer/store/connection.h"
#include "analyzer/store/file/vfs.h"
#include "analyzer/store/query.h"
#include "analyzer/store/schema.h"
#include "analyzer/store/shared.h"

bool store_recognise(const uint8_t *head, size_t size)
{
    static const char magic[] = "SQLite format 3";
    return size >= sizeof magic && memcmp(head, magic, sizeof magic) == 0;
}

static void distrust(sqlite3 *db)
{
    static const char *kept_modules[] = { "json_each", "json_tree", NULL };
    sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_enable_load_extension(db, 0);
    sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_drop_modules(db, kept_modules);
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

struct store *store_connect(struct file_reader *file, const char *name, GError **error)
{
    g_autoptr(Store) store = g_new0(struct store, 1);
    store->name = g_strdup(name);
    store->file = file_reader_ref(file);
    store->statements = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, finalize);
    if (vfs_connect_reader(file, &store->db) != SQLITE_OK) {
        store_fail(store, error);
        return NULL;
    }
    distrust(store->db);
    /* For large sorts. */
    sqlite3_limit(store->db, SQLITE_LIMIT_WORKER_THREADS, (int)g_get_num_processors());
    bool ok =
        store_execute(store, "PRAGMA cell_size_check = ON", error) && schema_check(store, error);
    return ok ? g_steal_pointer(&store) : NULL;
}

struct store *store_open(const char *path, const char *name, GError **error)
{
    struct file_reader *file = file_reader_open(path, name, error);
    if (!file)
        return NULL;
    struct store *store = store_connect(file, name, error);
    file_reader_unref(file);
    if (store)
        store_begin_sharing(store);
    return store;
}

bool store_check_reads(const struct store *store, GError **error)
{
    return !store->file || file_reader_check(store->file, error);
}

bool store_is_intact(const struct store *store)
{
    return file_reader_is_sealed_throughout(store->file);
}
