/* What reading and writing share: errors, and the end of a store. */
#include "analyzer/store/store.h"

#include <errno.h>
#include <string.h>

#include "analyzer/store/connection.h"
#include "analyzer/store/file/vfs.h"
#include "analyzer/store/query.h"
#include "analyzer/store/shared.h"

/* The failures that come from the file or the machine, and not from the statement. */
static GError *describe_trouble(struct store *store)
{
    int code = sqlite3_errcode(store->db);
    bool is_disk = code == SQLITE_IOERR || code == SQLITE_FULL || code == SQLITE_CANTOPEN;
    bool is_refused = sqlite3_extended_errcode(store->db) == SQLITE_CONSTRAINT_COMMITHOOK;
    int cause = store->db && store->writing ? vfs_writer_errno(store->db) : 0;
    GError *trouble = NULL;

    if (store->file && is_disk && !file_reader_check(store->file, &trouble))
        return trouble;
    if (cause && (is_disk || is_refused))
        FAIL_WITH(&trouble, ERROR_NO_ROOM, "cannot write %s: %s", store->name, g_strerror(cause));
    else if (is_disk)
        FAIL_WITH(&trouble, ERROR_NO_ROOM, "cannot write a temporary file: %s",
                  g_strerror(code == SQLITE_FULL ? ENOSPC : sqlite3_system_errno(store->db)));
    else if (is_refused)
        FAIL(&trouble, "cannot write %s: an earlier write to it failed", store->name);
    else if (code == SQLITE_NOMEM)
        FAIL(&trouble, "out of memory");
    else if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        FAIL_WITH(&trouble, ERROR_DAMAGED, "%s is damaged or cut short", store->name);
    return trouble;
}

bool store_fail(struct store *store, GError **error)
{
    GError *trouble = describe_trouble(store);
    if (trouble) {
        if (store->file)
            file_reader_note_failure(store->file, trouble);
        g_propagate_error(error, trouble);
        return false;
    }

    /* Our virtual tables and functions have named the file already. */
    const char *message = sqlite3_errmsg(store->db);
    g_autofree char *damaged = g_strconcat(store->name, " is damaged", NULL);
    if (g_str_has_prefix(message, damaged))
        return FAIL(error, "%s", message);
    return FAIL(error, "%s: %s", store->name, message);
}

bool store_execute(struct store *store, const char *sql, GError **error)
{
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK || store_fail(store, error);
}

/* A statement that is still prepared keeps SQLite's connection alive after this. Rolling back
 * first makes sure that such a connection has no more use for the file. */
void store_close(struct store *store)
{
    if (!store)
        return;
    g_clear_pointer(&store->statements, g_hash_table_unref);
    if (store->db && !sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    sqlite3_close_v2(store->db);
    store_end_sharing(store);
    if (store->writing)
        store_end_writing(store);
    g_clear_pointer(&store->file, file_reader_unref);
    if (store->origin)
        store->close_origin(store->origin);
    g_free(store->cache_entry);
    g_free(store->name);
    g_free(store);
}
