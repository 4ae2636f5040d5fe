/* Sentences about figures, any of which may not have been recorded. */
#pragma once

#include "table/table.h"

/* Fills in a pattern from the table's first row. `{name}` is that column, shown in its unit;
 * `{#name}` is a plain number, and `{?name}` shows nothing. A `[part]` is left out if one of its
 * columns is null, and so is the whole, which then gives NULL. Parts do not nest. */
char *sentence_from(const char *pattern, const struct table *figures);
