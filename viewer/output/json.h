/* Tables as JSON text. It is harmless on a terminal, whatever bytes the cells hold. */
#pragma once

#include "table/table.h"

void json_append_string(GString *out, const char *text);
void json_append_cell(GString *out, enum column_kind kind, struct cell cell);

/* Appends the rows held as objects, one a line, with a comma before each but a `first`. */
void json_append_rows(GString *out, const struct table *table, bool first);
