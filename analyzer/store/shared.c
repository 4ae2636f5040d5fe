#include "analyzer/store/shared.h"

#include <string.h>
#include <sys/stat.h>

struct result {
    shared_maker *make;
    GDestroyNotify destroy;
    struct shared_key key;
    GMutex making;
    void *value;
};

struct store_sharing {
    char *path; /* NULL unless the store is open for reading */
    struct stat file;
    GMutex lock;
    GPtrArray *results;
    int64_t changes; /* SQLite's count, of a store that is written */
};

static void free_result(void *pointer)
{
    struct result *result = pointer;
    g_clear_pointer(&result->value, result->destroy);
    g_free(result);
}

void store_begin_sharing(struct store *store, const char *path)
{
    store->sharing = g_atomic_rc_box_new0(struct store_sharing);
    store->sharing->path = g_strdup(path);
    /* The file is known only if the name still leads to the one that SQLite has open. */
    int moved = true;
    if (path && stat(path, &store->sharing->file) == 0)
        sqlite3_file_control(store->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved)
        store->sharing->file.st_ino = 0;
    store->sharing->results = g_ptr_array_new_with_free_func(free_result);
}

struct store *store_open_again(const struct store *store)
{
    if (store->writing || !store->sharing || !store->sharing->file.st_ino)
        return NULL;
    const struct stat *file = &store->sharing->file;
    g_autoptr(Store) other = store_open(store->sharing->path, store->name, NULL);
    if (!other || other->sharing->file.st_ino != file->st_ino ||
        other->sharing->file.st_dev != file->st_dev)
        return NULL;
    store_end_sharing(other);
    other->sharing = g_atomic_rc_box_acquire(store->sharing);
    return g_steal_pointer(&other);
}

static struct result *find_result(struct store *store, shared_maker *make, struct shared_key key)
{
    if (!store->sharing)
        store_begin_sharing(store, NULL);
    struct store_sharing *sharing = store->sharing;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&sharing->lock);

    if (!sharing->path && sharing->changes != sqlite3_total_changes64(store->db)) {
        sharing->changes = sqlite3_total_changes64(store->db);
        g_ptr_array_set_size(sharing->results, 0);
    }
    for (guint i = 0; i < sharing->results->len; i++) {
        struct result *result = sharing->results->pdata[i];
        if (result->make == make && memcmp(&result->key, &key, sizeof key) == 0)
            return result;
    }
    struct result *result = g_new(struct result, 1);
    *result = (struct result){ .make = make, .key = key };
    g_ptr_array_add(sharing->results, result);
    return result;
}

const void *store_shared(struct store *store, shared_maker *make, GDestroyNotify destroy,
                         struct shared_key key, const void *context, GError **error)
{
    struct result *result = find_result(store, make, key);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&result->making);

    result->destroy = destroy;
    if (!result->value)
        result->value = make(context, error);
    return result->value;
}

static void clear_sharing(void *pointer)
{
    struct store_sharing *sharing = pointer;
    g_ptr_array_unref(sharing->results);
    g_free(sharing->path);
}

void store_end_sharing(struct store *store)
{
    if (store->sharing)
        g_atomic_rc_box_release_full(store->sharing, clear_sharing);
}
