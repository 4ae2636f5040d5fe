/* Reads a period's rows from a table that grows with its collections, on all cores. */
#pragma once

#include "analyzer/analysis/timeline/period.h"

/* Null is NaN or NULL. A text lasts only as long as the call that is given it. */
union field {
    double number;
    const char *text;
};

typedef void row_taker(const union field *row, void *context);

/* `sql` picks its rows by either AT_TIME or OF_COLLECTION, and orders them by the same. Its first
 * `text_count` columns are texts. `take` gets the rows in order, on one thread at a time. */
bool period_scan(const struct period *period, const char *sql, int text_count, row_taker *take,
                 void *context, GError **error);
