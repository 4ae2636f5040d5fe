/* The time for which threads wait besides the collector's pauses: at safepoints, and in stalls. */
#pragma once

#include "analyzer/analysis/timeline/figures.h"
#include "analyzer/analysis/timeline/period.h"

/* By operation, the costliest first. */
bool waits_safepoints_table(const struct period *period, struct table *out, GError **error);

/* By thread and kind, likewise. */
bool waits_stalls_table(const struct period *period, struct table *out, GError **error);

/* The totals of both, for the summary. They are null if the source tells of none. */
bool waits_put_figures(struct figures *figures, const struct period *period, GError **error);
