#include "analyzer/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "analyzer/store/catalog.h"
#include "analyzer/store/connection.h"
#include "analyzer/store/schema.h"
#include "analyzer/store/shared.h"

#define LOCK_WAIT_MS 30000
#define UNFINISHED "the recording is unfinished: its recorder is still running, or was killed"

struct store_writing {
    enum store_mode mode;
    bool overwrite;
    char *path; /* being written: a bulk store's is not its name yet */
};

static _Atomic(const char *) unfinished_path;

bool store_recognise(const uint8_t *head, size_t size)
{
    static const char magic[] = "SQLite format 3";
    return size >= sizeof magic && memcmp(head, magic, sizeof magic) == 0;
}

bool store_fail(struct store *store, GError **error)
{
    int code = sqlite3_errcode(store->db), cause = sqlite3_system_errno(store->db);
    if (code == SQLITE_FULL)
        return FAIL_WITH(error, ERROR_NO_ROOM, "cannot write %s: %s",
                         store->writing ? store->name : "a temporary file", g_strerror(ENOSPC));
    if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && cause)
        return FAIL_WITH(error, store->writing ? ERROR_NO_ROOM : ERROR_FAILED, "cannot %s %s: %s",
                         store->writing ? "write" : "read", store->name, g_strerror(cause));
    /* A commit is refused once another thread's write has failed. */
    if (store->writing && (code == SQLITE_IOERR ||
                           sqlite3_extended_errcode(store->db) == SQLITE_CONSTRAINT_COMMITHOOK))
        return FAIL_WITH(
            error, ERROR_NO_ROOM,
            "cannot write %s: the disk is full or failing, or a limit on file size is reached",
            store->name);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return FAIL(error, "%s is damaged or cut short", store->name);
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

/* Counting its memory puts one lock around all of SQLite's allocations, and a page cache that is
 * set aside at once costs a small question more than its reading does. */
static void configure_sqlite(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_config(SQLITE_CONFIG_PAGECACHE, NULL, 0, 0);
}

bool store_connect(struct store *store, const char *path, int flags, GError **error)
{
    static pthread_once_t configured = PTHREAD_ONCE_INIT;
    pthread_once(&configured, configure_sqlite);
    flags |= flags & SQLITE_OPEN_READONLY ? SQLITE_OPEN_NOMUTEX : SQLITE_OPEN_FULLMUTEX;

    /* SQLite reads a meaning into names such as ":memory:" and "file:x". */
    g_autofree char *literal = g_strconcat(g_path_is_absolute(path) ? "" : "./", path, NULL);
    if (sqlite3_open_v2(literal, &store->db, flags, NULL) != SQLITE_OK)
        return store_fail(store, error);
    sqlite3_busy_timeout(store->db, LOCK_WAIT_MS);
    return true;
}

static bool refuse_path(const char *path, GError **error)
{
    if (errno == EEXIST)
        return FAIL(error, "%s already exists; --force overwrites it", path);
    return FAIL_WITH(error, ERROR_NO_ROOM, "cannot create %s: %s", path, g_strerror(errno));
}

/* SQLite would play an earlier file's journal back into the new one. */
static void remove_journal(const char *path)
{
    g_autofree char *journal = g_strconcat(path, "-journal", NULL);
    unlink(journal);
}

static char *create_file(const char *path, enum store_mode mode, bool overwrite, GError **error)
{
    GStatBuf old;
    bool exists = g_lstat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode) && !S_ISLNK(old.st_mode)) {
        FAIL(error, "cannot create %s: it exists and is not a regular file", path);
        return NULL;
    }

    g_autofree char *created = g_strconcat(path, mode == STORE_BULK ? ".XXXXXX" : "", NULL);
    int fd = -1;
    if (exists && !overwrite)
        errno = EEXIST;
    else if (mode == STORE_BULK)
        fd = g_mkstemp_full(created, O_WRONLY | O_CLOEXEC, 0600);
    else if (!exists || unlink(path) == 0)
        fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) {
        refuse_path(path, error);
        return NULL;
    }
    close(fd);
    remove_journal(created);
    return g_steal_pointer(&created);
}

/* Nothing waits for the disk: a killed writer leaves its writes with the kernel, and a recorder
 * that stalled would lose events. A write-ahead log is no choice either, since it would leave a
 * killed recorder's data in a second file. With a journal, and a cache that holds a whole
 * transaction, the file itself changes only in the instant of a commit. */
static bool begin_writing(struct store *store, GError **error)
{
    if (store->writing->mode == STORE_BULK)
        return store_execute(store,
                             "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF;"
                             "PRAGMA synchronous = OFF; PRAGMA locking_mode = EXCLUSIVE; BEGIN",
                             error) &&
               schema_create(store, error);

    sqlite3_busy_timeout(store->db, 0);
    return store_execute(store, "PRAGMA synchronous = OFF; PRAGMA cache_spill = 4096; BEGIN",
                         error) &&
           schema_create(store, error) && catalog_warn(store, 0, true, error, UNFINISHED) &&
           store_commit(store, error);
}

struct store *store_create(const char *path, enum store_mode mode, bool overwrite, GError **error)
{
    char *created = create_file(path, mode, overwrite, error);
    if (!created)
        return NULL;
    if (mode == STORE_BULK)
        unfinished_path = created;

    struct store *store = g_new0(struct store, 1);
    store->name = g_strdup(path);
    store->writing = g_new(struct store_writing, 1);
    *store->writing = (struct store_writing){ mode, overwrite, created };
    if (store_connect(store, created, SQLITE_OPEN_READWRITE, error) && begin_writing(store, error))
        return store;
    store_discard(store);
    return NULL;
}

struct store *store_create_in_memory(GError **error)
{
    struct store *store = g_new0(struct store, 1);
    store->name = g_strdup("the recording in memory");
    store->writing = g_new0(struct store_writing, 1);
    store->writing->mode = STORE_LIVE;
    if (store_connect(store, "memory", SQLITE_OPEN_READWRITE | SQLITE_OPEN_MEMORY, error) &&
        begin_writing(store, error))
        return store;
    store_close(store);
    return NULL;
}

bool store_is_in_memory(const struct store *store)
{
    return store->writing && !store->writing->path;
}

bool store_commit(struct store *store, GError **error)
{
    if (store->writing->mode == STORE_BULK)
        return true;
    sqlite3_mutex_enter(sqlite3_db_mutex(store->db));
    int code = sqlite3_exec(store->db, "COMMIT; BEGIN", NULL, NULL, NULL);
    bool ok = code == SQLITE_OK || code == SQLITE_BUSY || store_fail(store, error);
    sqlite3_mutex_leave(sqlite3_db_mutex(store->db));
    return ok;
}

static bool take_final_name(struct store *store, GError **error)
{
    const struct store_writing *writing = store->writing;
    if (!writing->overwrite) {
        if (renameat2(AT_FDCWD, writing->path, AT_FDCWD, store->name, RENAME_NOREPLACE) == 0)
            return true;
        /* Some network file systems lack the flag. */
        if (errno != EINVAL || link(writing->path, store->name) != 0)
            return refuse_path(store->name, error);
        return true;
    }
    return rename(writing->path, store->name) == 0 || refuse_path(store->name, error);
}

bool store_finish(struct store *store, GError **error)
{
    bool ok;
    if (store->writing->mode == STORE_BULK) {
        ok = store_execute(store, "COMMIT; PRAGMA locking_mode = NORMAL", error) &&
             take_final_name(store, error);
        if (ok)
            remove_journal(store->name);
    } else {
        sqlite3_busy_timeout(store->db, G_MAXINT);
        ok = store_run(store, "DELETE FROM warnings WHERE message = ?1",
                       PARAMS(cell_text(UNFINISHED)), error) &&
             store_execute(store, "COMMIT", error);
    }
    store_close(store);
    return ok;
}

void store_discard(struct store *store)
{
    if (!store_is_in_memory(store)) {
        unlink(store->writing->path);
        remove_journal(store->writing->path);
    }
    store_close(store);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    g_clear_pointer(&store->statements, g_hash_table_unref);
    sqlite3_close_v2(store->db);
    store_end_sharing(store);
    if (store->writing) {
        if (store->writing->mode == STORE_BULK) {
            unlink(store->writing->path);
            unfinished_path = NULL;
        }
        g_free(store->writing->path);
        g_free(store->writing);
    }
    g_free(store->name);
    g_free(store);
}

void store_mark_unfinished(const char *path)
{
    unfinished_path = path;
}

void store_remove_unfinished(void)
{
    const char *path = unfinished_path;
    if (path)
        unlink(path);
}
