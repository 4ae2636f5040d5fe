#include "analyzer/analysis/together.h"

#include <stdatomic.h>

#include "analyzer/base/parallel.h"
#include "analyzer/store/shared.h"

#define MOST_CONNECTIONS 4

struct asked_parts {
    const struct scope *scope;
    size_t count;
    part_asker *ask;
    void *context;
    atomic_size_t next; /* part 0 is kept for the caller's connection */
    atomic_bool has_failed;
};

static bool ask_part(struct asked_parts *parts, size_t index, const struct scope *scope,
                     GError **error)
{
    bool ok = parts->ask(index, scope, parts->context, error);
    if (!ok)
        parts->has_failed = true;
    return ok;
}

/* A part that is claimed is always asked, since later parts may wait for it. */
static bool ask_on_connection(size_t connection, void *context, GError **error)
{
    struct asked_parts *parts = context;
    struct scope scope = *parts->scope;
    g_autoptr(Store) own = NULL;

    if (connection == 0 && !ask_part(parts, 0, &scope, error))
        return false;
    if (connection > 0) {
        /* Without another connection, the caller's does all the work. */
        if (parts->next >= parts->count || !(own = store_open_again(scope.store)))
            return true;
        scope.store = own;
    }
    for (size_t index; !parts->has_failed && (index = parts->next++) < parts->count;)
        if (!ask_part(parts, index, &scope, error))
            return false;
    return true;
}

bool ask_together(const struct scope *scope, size_t count, part_asker *ask, void *context,
                  GError **error)
{
    struct asked_parts parts = { scope, count, ask, context, .next = 1 };
    size_t connections = MIN(MIN(count, MOST_CONNECTIONS), g_get_num_processors());
    return parallel_for(connections, ask_on_connection, &parts, error);
}
