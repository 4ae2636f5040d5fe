/* Gathers named values, to become the one row of a table. */
#pragma once

#include "table/table.h"

struct figures {
    GArray *columns, *cells;
    GStringChunk *texts;
};

struct figures figures_new(void);
void figures_put(struct figures *figures, const char *name, enum column_kind kind,
                 struct cell cell);
/* The table's first row, or nulls unless it is `known`. */
void figures_put_row(struct figures *figures, const struct table *from, bool known);
void figures_finish(struct figures *figures, struct table *out); /* frees them */
