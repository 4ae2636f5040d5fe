/* A period in figures, and the same in sentences. */
#pragma once

#include "analyzer/analysis/timeline/history.h"

/* One wide row; docs/pauses.md lists its columns. A figure that was not recorded is null. */
bool summary_figures_table(const struct period *period, struct table *out, GError **error);

/* As "AllocSmall 12, Induced 3", with the counts written as in such a column; NULL for none. */
char *summary_reasons(const struct history *history, enum column_kind counts);

/* A `subject` and a `sentence` for each subject that there is something to say about. */
bool summary_sentences_table(const struct period *period, struct table *out, GError **error);

/* The same as lines of prose, for a terminal. */
bool summary_lines_table(const struct period *period, struct table *out, GError **error);
