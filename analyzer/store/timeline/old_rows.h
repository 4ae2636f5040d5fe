/* A recording of format 1 has no packs, and a query would take many seconds over a long one. So its
 * long tables are read straight from the file's pages, for as far as that goes. */
#pragma once

#include "analyzer/store/timeline/row_scan.h"

/* NULL if the table is not one of those, or if the recording is not of format 1. Any number of
 * threads may use the result. Free it with g_free. */
struct old_table *old_table_find(struct store *store, const struct row_table *table);

/* Gives `take` the range's rows in order, and returns whether those were all. If not, the caller
 * must query for the rest. The columns that format 1 lacks are copied from `sample`, which is any
 * row that a query has given. */
bool old_table_read(const struct old_table *old, const struct row_range *range, const void *sample,
                    row_taker *take, void *context);
