/* What the timelines of older recordings get in place of the tables and columns that they lack. */
#pragma once

#include "analyzer/store/schema.h"
#include "analyzer/store/timeline/row_table.h"

extern const struct upgrade timeline_upgrades[];

/* Does what the upgrades' SQL does, for rows that were read without a query. Returns false if some
 * row depends on another table, so that only a query can tell. */
bool timeline_upgrade_rows(const struct row_table *table, void *rows, size_t count);

/* Adds the SQL functions that the upgrades call. */
bool timeline_add_upgrade_functions(struct store *store, GError **error);
