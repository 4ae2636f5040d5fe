/* Tables as CSV that a spreadsheet shows and never runs. Null is an empty field. */
#pragma once

#include "table/table.h"

/* Appends the rows held, after the header if they are the `first`. */
void csv_append_rows(GString *out, const struct table *table, bool first);
