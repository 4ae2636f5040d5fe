/* Two runs side by side, as before and after a change of flags. */
#pragma once

#include "analyzer/analysis/timeline/period.h"

/* A row for each figure that either run recorded, with its values, its change, and whether that is
 * "better" or "worse". */
bool comparison_figures_table(const struct period *before, const struct period *after,
                              struct table *out, GError **error);

/* A row for each setting of the collector that both runs recorded, and in which they differ. */
bool comparison_settings_table(const struct period *before, const struct period *after,
                               struct table *out, GError **error);
