/* What is slow to read is read once, for all the connections that answer one question. */
#pragma once

#include "analyzer/store/store.h"

/* Another connection to a store that is open for reading. It sees the same moment of the same file,
 * whatever has become of its name. NULL for a store that is being written, or on failure. Another
 * thread may be using the store. */
struct store *store_open_again(const struct store *store);

struct shared_key {
    int64_t numbers[5];
};

typedef void *shared_maker(const void *context, GError **error);

/* There is one result for each maker and key. Other threads wait while one makes it, and it lasts
 * until the store changes or its last connection is closed. NULL on failure. */
const void *store_shared(struct store *store, shared_maker *make, GDestroyNotify destroy,
                         struct shared_key key, const void *context, GError **error);

/* For store_open and store_close. */
void store_begin_sharing(struct store *store);
void store_end_sharing(struct store *store);
