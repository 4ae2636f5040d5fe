/* Opens a recording for reading. It may come from anyone, or from a recorder that was killed. */
#include <glib/gstdio.h>
#include <string.h>

#include "analyzer/store/connection.h"
#include "analyzer/store/query.h"
#include "analyzer/store/schema.h"
#include "analyzer/store/shared.h"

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

static bool read_header(sqlite3 *db)
{
    return sqlite3_exec(db, "PRAGMA schema_version", NULL, NULL, NULL) == SQLITE_OK;
}

/* A journal may end with the name of a "super-journal", a file that SQLite deletes after playing it
 * back. None of ours does. */
static bool journal_names_a_file(sqlite3 *db)
{
    static const uint8_t mark[] = { 0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7 };
    const char *path = sqlite3_filename_journal(sqlite3_db_filename(db, "main"));
    g_autoptr(GMappedFile) journal = g_mapped_file_new(path, false, NULL);
    size_t size = journal ? g_mapped_file_get_length(journal) : 0;
    return size >= sizeof mark &&
           memcmp(g_mapped_file_get_contents(journal) + size - sizeof mark, mark, sizeof mark) == 0;
}

/* A killed writer may leave a journal, and only a connection that can write undoes its half of a
 * commit. */
static bool recover(struct store *store, const char *path, GError **error)
{
    if (read_header(store->db))
        return true;
    if (sqlite3_extended_errcode(store->db) != SQLITE_READONLY_ROLLBACK)
        return store_fail(store, error);
    if (journal_names_a_file(store->db))
        return FAIL(error, "%s has a -journal file beside it that gcscope did not write",
                    store->name);

    struct store writable = { .name = store->name };
    bool ok =
        store_connect(&writable, path, SQLITE_OPEN_READWRITE, NULL) && read_header(writable.db);
    sqlite3_close(writable.db);
    return ok || FAIL(error,
                      "the recorder of %s was killed, and repairing that needs write access: copy "
                      "the file and its -journal to a folder of your own",
                      store->name);
}

/* SQLite notices missing pages, but fills up a last page that is cut short with zeros. */
static bool check_length(struct store *store, const char *path, GError **error)
{
    int64_t page_bytes = 1;
    GStatBuf file;
    return store_integer(store, "PRAGMA page_size", NO_PARAMS, &page_bytes, error) &&
           (g_stat(path, &file) != 0 || file.st_size % page_bytes == 0 ||
            FAIL(error, "%s is damaged or cut short", store->name));
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

struct store *store_open(const char *path, const char *name, GError **error)
{
    g_autoptr(Store) store = g_new0(struct store, 1);
    store->name = g_strdup(name);
    store->statements = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, finalize);
    if (!store_connect(store, path, SQLITE_OPEN_READONLY, error))
        return NULL;
    distrust(store->db);
    /* For large sorts. */
    sqlite3_limit(store->db, SQLITE_LIMIT_WORKER_THREADS, (int)g_get_num_processors());
    if (!recover(store, path, error) || !check_length(store, path, error) ||
        !store_execute(store, "PRAGMA cell_size_check = ON", error) || !schema_check(store, error))
        return NULL;
    store_begin_sharing(store, sqlite3_db_filename(store->db, "main"));
    return g_steal_pointer(&store);
}
