/* A period in figures, and the same in sentences. */
#pragma once

#include "analyzer/analysis/timeline/period.h"

/* One wide row; docs/pauses.md lists its columns. A figure that was not recorded is null. */
bool summary_figures_table(const struct period *period, struct table *out, GError **error);

/* A line for each subject that there is something to say about. */
bool summary_lines_table(const struct period *period, struct table *out, GError **error);
