/* What the explorer does with an analysis's table before it is sent. */
#pragma once

#include "table/table.h"

/* `cells` has a row's own cells, which may be changed, and then a null for each new column. Texts
 * have to last until the next call. */
typedef void row_amender(void *context, const struct table *from, size_t row, struct cell *cells);

/* A copy with more columns. */
struct table *rows_amended(const struct table *from, const struct column *more, size_t more_count,
                           row_amender *amend, void *context);

/* A copy in which each row's depth is a column, since a page's tables are flat. */
struct table *rows_with_depths(const struct table *from);

/* A table with the same columns, notes and warnings, and no rows. */
struct table *rows_none(const struct table *from);

/* Without regard to case, in any script. `text` may be NULL. */
bool text_contains(const char *text, const char *part);

/* Whether some cell contains `part` as the page shows it. */
bool row_contains(const struct table *table, size_t row, const char *part);
