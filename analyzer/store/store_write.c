/* Creates a recording, commits to it, and gives it its name. */
#include <errno.h>
#include <glib/gstdio.h>
#include <stdatomic.h>
#include <unistd.h>

#include "analyzer/store/catalog.h"
#include "analyzer/store/connection.h"
#include "analyzer/store/file/seal.h"
#include "analyzer/store/file/vfs.h"
#include "analyzer/store/query.h"
#include "analyzer/store/schema.h"

#define UNFINISHED "the recording is unfinished: its recorder is still running, or was killed"

/* A live store rewrites the last page of many tables at each commit, so its pages are smaller. */
enum { LIVE_PAGE_BYTES = 4096, BULK_PAGE_BYTES = 16384 };

struct store_writing {
    enum store_mode mode;
    bool overwrite;
    char *path;               /* as it was created: a bulk store's is not its name yet */
    struct file_writer *file; /* NULL for a store in memory */
    atomic_bool has_lost_rows;
};

static _Atomic(const char *) unfinished_path;

/* A symbolic link is followed, since some writers write through one. */
bool store_check_not_live(const char *path, GError **error)
{
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    bool is_live = fd >= 0 && file_has_writer(fd);

    if (fd >= 0)
        close(fd);
    return !is_live || FAIL(error,
                            "%s is still being recorded, so not even --force replaces it; stop "
                            "that recorder, or choose another name",
                            path);
}

static bool refuse_path(const char *path, GError **error)
{
    if (errno == EEXIST)
        return FAIL(error, "%s already exists; --force overwrites it", path);
    return FAIL_WITH(error, ERROR_NO_ROOM, "cannot create %s: %s", path, g_strerror(errno));
}

/* An earlier file's journal would be taken for the new one's. */
static void remove_journal(const char *path)
{
    g_autofree char *journal = g_strconcat(path, "-journal", NULL);
    unlink(journal);
}

static bool create_file(struct store *store, size_t page_bytes, GError **error)
{
    struct store_writing *writing = store->writing;
    const char *path = store->name;
    GStatBuf old;
    bool exists = g_lstat(path, &old) == 0;

    if (exists && !S_ISREG(old.st_mode) && !S_ISLNK(old.st_mode))
        return FAIL(error, "cannot create %s: it exists and is not a regular file", path);
    if (!store_check_not_live(path, error))
        return false;

    g_autofree char *created =
        g_strconcat(path, writing->mode == STORE_BULK ? ".XXXXXX" : "", NULL);
    int fd = -1;
    if (exists && !writing->overwrite)
        errno = EEXIST;
    else if (writing->mode == STORE_BULK)
        fd = g_mkstemp_full(created, O_RDWR | O_CLOEXEC, 0600);
    else if (!exists || unlink(path) == 0)
        fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return refuse_path(path, error);

    writing->path = g_steal_pointer(&created);
    if (writing->mode == STORE_BULK)
        unfinished_path = writing->path;
    writing->file = file_writer_new(fd, page_bytes);
    remove_journal(writing->path);
    return true;
}

static void note_rollback(void *writing)
{
    ((struct store_writing *)writing)->has_lost_rows = true;
}

static int refuse_after_rollback(void *writing)
{
    return ((struct store_writing *)writing)->has_lost_rows;
}

/* The file writer makes commits atomic, so SQLite needs a journal only to undo a failed statement
 * of a live store. Wiping deleted rows would make it write every page that it frees. */
static bool begin_writing(struct store *store, size_t page_bytes, GError **error)
{
    bool is_live = store->writing->mode == STORE_LIVE;
    g_autofree char *settings = g_strdup_printf(
        "PRAGMA page_size = %zu; PRAGMA synchronous = OFF; PRAGMA journal_mode = %s", page_bytes,
        is_live ? "MEMORY; PRAGMA cache_spill = 4096; PRAGMA secure_delete = FAST" : "OFF");

    if (!store_execute(store, settings, error))
        return false;
    sqlite3_file_control(store->db, "main", SQLITE_FCNTL_RESERVE_BYTES, &(int){ SEAL_BYTES });
    if (!store_execute(store, "BEGIN", error) || !schema_create(store, error))
        return false;
    if (!is_live || store_is_in_memory(store))
        return true;
    sqlite3_rollback_hook(store->db, note_rollback, store->writing);
    sqlite3_commit_hook(store->db, refuse_after_rollback, store->writing);
    return catalog_warn(store, 0, true, error, UNFINISHED) && store_commit(store, error);
}

static struct store *new_store(const char *name, enum store_mode mode, bool overwrite)
{
    struct store *store = g_new0(struct store, 1);
    store->name = g_strdup(name);
    store->writing = g_new(struct store_writing, 1);
    *store->writing = (struct store_writing){ .mode = mode, .overwrite = overwrite };
    return store;
}

struct store *store_create(const char *path, enum store_mode mode, bool overwrite, GError **error)
{
    struct store *store = new_store(path, mode, overwrite);
    size_t page_bytes = mode == STORE_LIVE ? LIVE_PAGE_BYTES : BULK_PAGE_BYTES;

    if (create_file(store, page_bytes, error) &&
        (vfs_connect_writer(store->writing->file, &store->db) == SQLITE_OK ||
         store_fail(store, error)) &&
        begin_writing(store, page_bytes, error))
        return store;
    store_discard(store);
    return NULL;
}

struct store *store_create_in_memory(GError **error)
{
    g_autoptr(Store) store = new_store("the recording in memory", STORE_LIVE, false);
    bool ok = (vfs_connect_memory(&store->db) == SQLITE_OK || store_fail(store, error)) &&
              begin_writing(store, LIVE_PAGE_BYTES, error);
    return ok ? g_steal_pointer(&store) : NULL;
}

bool store_is_in_memory(const struct store *store)
{
    return store->writing && !store->writing->file;
}

bool store_is_behind(const struct store *store)
{
    return store->writing->file && file_writer_is_behind(store->writing->file);
}

bool store_has_lost_rows(const struct store *store)
{
    return store->writing->has_lost_rows;
}

char *store_new_path(const struct store *store)
{
    const struct file_writer *file = store->writing->file;
    return !file || file_writer_is_at(file, store->writing->path) ? NULL : file_writer_path(file);
}

/* The caller holds the connection's mutex. COMMIT is busy while another thread is in the middle of
 * a statement, and then there is no whole commit to publish. */
static bool commit(struct store *store, bool (*publish)(struct file_writer *), GError **error)
{
    struct store_writing *writing = store->writing;
    int code = sqlite3_exec(store->db, "COMMIT; BEGIN", NULL, NULL, NULL);

    if (code != SQLITE_OK)
        return code == SQLITE_BUSY || store_fail(store, error);
    if (!writing->file)
        return true;
    if (!publish(writing->file)) {
        writing->has_lost_rows = true;
        return FAIL_WITH(error, ERROR_NO_ROOM, "cannot write %s: %s", store->name,
                         g_strerror(errno));
    }
    return !file_writer_is_deleted(writing->file) ||
           FAIL_WITH(error, ERROR_DELETED,
                     "%s was deleted, or moved to another disk, while it was being written",
                     store->name);
}

bool store_commit(struct store *store, GError **error)
{
    if (store->writing->mode == STORE_BULK)
        return true;
    sqlite3_mutex_enter(sqlite3_db_mutex(store->db));
    bool ok = commit(store, file_writer_publish, error);
    sqlite3_mutex_leave(sqlite3_db_mutex(store->db));
    return ok;
}

void store_abandon(struct store *store)
{
    sqlite3_mutex_enter(sqlite3_db_mutex(store->db));
    if (store->writing->mode == STORE_LIVE)
        commit(store, file_writer_publish_last, NULL);
    store_remove_unfinished();
}

static bool take_final_name(struct store *store, GError **error)
{
    const struct store_writing *writing = store->writing;

    if (!store_check_not_live(store->name, error))
        return false;
    if (writing->overwrite)
        return rename(writing->path, store->name) == 0 || refuse_path(store->name, error);
    if (renameat2(AT_FDCWD, writing->path, AT_FDCWD, store->name, RENAME_NOREPLACE) == 0)
        return true;
    /* Some network file systems lack the flag. */
    return (errno == EINVAL && link(writing->path, store->name) == 0) ||
           refuse_path(store->name, error);
}

bool store_finish(struct store *store, GError **error)
{
    g_autoptr(Store) finished = store;

    if (store->writing->mode == STORE_LIVE)
        return catalog_remove_warnings(store, UNFINISHED, error) &&
               commit(store, file_writer_publish_last, error);
    if (!commit(store, file_writer_publish_last, error))
        return false;
    /* It must not look live under its final name, not even for a moment. */
    file_writer_unlock(store->writing->file);
    if (!take_final_name(store, error))
        return false;
    remove_journal(finished->name);
    return true;
}

void store_discard(struct store *store)
{
    const struct store_writing *writing = store->writing;
    g_autofree char *new_path = store_new_path(store);

    if (new_path)
        unlink(new_path);
    else if (writing->file && file_writer_is_at(writing->file, writing->path))
        unlink(writing->path);
    store_close(store);
}

void store_end_writing(struct store *store)
{
    struct store_writing *writing = store->writing;

    g_clear_pointer(&writing->file, file_writer_free);
    if (writing->mode == STORE_BULK && writing->path) {
        unlink(writing->path);
        unfinished_path = NULL;
    }
    g_free(writing->path);
    g_free(writing);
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
