/* Gathers named values, to become the one row of a table. */
#pragma once

#include "table/table.h"

struct figures {
    GArray *columns, *cells;
    GStringChunk *texts;
    bool unknown; /* while it is set, whatever is put becomes null */
};

struct figures figures_new(void);
void figures_put(struct figures *figures, const char *name, enum column_kind kind,
                 struct cell cell);

/* For these, NaN is null. */
void figures_put_text(struct figures *figures, const char *name, const char *text);
void figures_put_number(struct figures *figures, const char *name, double number);
void figures_put_bytes(struct figures *figures, const char *name, double bytes);
void figures_put_time(struct figures *figures, const char *name, double ns); /* as milliseconds */
void figures_put_share(struct figures *figures, const char *name, double share);

/* All of the table's first row. */
void figures_put_row(struct figures *figures, const struct table *from);
void figures_finish(struct figures *figures, struct table *out); /* frees them */
