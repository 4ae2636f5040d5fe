/* The virtual tables `objects` and `refs`, which show every snapshot with names and ids. */
#pragma once

#include "analyzer/store/store.h"

bool heap_show_to_sql(struct store *store, GError **error);
