#include "analyzer/store/shared.h"

#include <string.h>

#include "analyzer/store/connection.h"
#include "analyzer/store/query.h"

struct result {
    shared_maker *make;
    GDestroyNotify destroy;
    struct shared_key key;
    GMutex making;
    void *value;
};

struct store_sharing {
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

void store_begin_sharing(struct store *store)
{
    store->sharing = g_atomic_rc_box_new0(struct store_sharing);
    store->sharing->results = g_ptr_array_new_with_free_func(free_result);
}

struct store *store_open_again(const struct store *store)
{
    struct store *other = store->file ? store_connect(store->file, store->name, NULL) : NULL;
    if (other)
        other->sharing = g_atomic_rc_box_acquire(store->sharing);
    return other;
}

static struct result *find_result(struct store *store, shared_maker *make, struct shared_key key)
{
    if (!store->sharing)
        store_begin_sharing(store);
    struct store_sharing *sharing = store->sharing;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&sharing->lock);

    if (!store->file && sharing->changes != sqlite3_total_changes64(store->db)) {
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
}

void store_end_sharing(struct store *store)
{
    if (store->sharing)
        g_atomic_rc_box_release_full(store->sharing, clear_sharing);
}
