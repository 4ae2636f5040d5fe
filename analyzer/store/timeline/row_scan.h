/* Reads a range of a table's rows on all cores: from packs where it has them, and otherwise from
 * the plain table. */
#pragma once

#include "analyzer/store/timeline/row_table.h"

struct row_range {
    struct store *store;
    const struct row_table *table;
    int64_t process;
    int64_t least_key, greatest_key; /* unused if the table has no key */
};

/* Gets at least one row, and returns false to want no more. */
typedef bool row_taker(const void *rows, size_t count, void *context);

/* `take` gets the rows in order, on one thread at a time. */
bool row_scan(const struct row_range *range, row_taker *take, void *context, GError **error);

/* Whether some of the table's rows may be in packs alone, so that SQL does not see them. */
bool row_range_has_only_packs(const struct row_range *range);

bool row_range_count(const struct row_range *range, int64_t *count, GError **error);

/* Moves the ends of the range in to its first and last rows. If it has none, they cross. */
bool row_range_shrink(struct row_range *range, GError **error);
