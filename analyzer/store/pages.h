/* The room that a live store takes. Rows that are deleted leave free pages, which new ones use. */
#pragma once

#include "analyzer/store/store.h"

/* Free pages do not count. */
int64_t store_used_bytes(struct store *store);

/* To be called while the store is new. */
bool store_allow_shrinking(struct store *store, GError **error);

/* If the next commit would make the file larger than `most_bytes`, its free pages are given up. */
bool store_shrink(struct store *store, uint64_t most_bytes, GError **error);
