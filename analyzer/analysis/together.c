#include "analyzer/analysis/together.h"

#include <stdatomic.h>

#include "analyzer/base/parallel.h"
#include "analyzer/store/shared.h"

#define MOST_CONNECTIONS 4

struct parts {
    const struct scope *scope;
    size_t count;
    part_asker *ask;
    void *context;
    atomic_size_t next;
};

/* A file that cannot be opened again, as a piped one's import, leaves all to the first lane. */
static bool run_lane(size_t lane, void *context, GError **error)
{
    struct parts *parts = context;
    struct scope scope = *parts->scope;
    g_autoptr(Store) own =
        lane > 0 && parts->next < parts->count ? store_open_again(scope.store) : NULL;
    if (lane > 0 && !own)
        return true;
    scope.store = lane > 0 ? own : scope.store;

    /* One read transaction spares each query the locking and checking of the file. */
    bool ok = true, began = sqlite3_get_autocommit(scope.store->db) &&
                            store_run(scope.store, "BEGIN", NO_PARAMS, NULL);
    for (size_t index = lane ? parts->next++ : 0; ok && index < parts->count; index = parts->next++)
        ok = parts->ask(index, &scope, parts->context, error);
    if (began)
        store_run(scope.store, "END", NO_PARAMS, NULL);
    return ok;
}

bool ask_together(const struct scope *scope, size_t count, part_asker *ask, void *context,
                  GError **error)
{
    struct parts parts = { scope, count, ask, context, 1 };
    return parallel_for(MIN(MIN(count, MOST_CONNECTIONS), g_get_num_processors()), run_lane, &parts,
                        error);
}
