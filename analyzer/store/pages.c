#include "analyzer/store/pages.h"

#include "analyzer/store/connection.h"
#include "analyzer/store/query.h"

static int64_t bytes_of(struct store *store, const char *count_pages)
{
    int64_t pages = 0, page_bytes = 0;

    store_integer(store, count_pages, NO_PARAMS, &pages, NULL);
    store_integer(store, "PRAGMA page_size", NO_PARAMS, &page_bytes, NULL);
    return pages * page_bytes;
}

int64_t store_used_bytes(struct store *store)
{
    return bytes_of(store, "PRAGMA page_count") - bytes_of(store, "PRAGMA freelist_count");
}

/* A file that has tables takes the setting only in a VACUUM. */
bool store_allow_shrinking(struct store *store, GError **error)
{
    return store_execute(store, "COMMIT; PRAGMA auto_vacuum = INCREMENTAL; VACUUM; BEGIN", error);
}

bool store_shrink(struct store *store, uint64_t most_bytes, GError **error)
{
    return (uint64_t)bytes_of(store, "PRAGMA page_count") <= most_bytes ||
           store_execute(store, "PRAGMA incremental_vacuum", error);
}
