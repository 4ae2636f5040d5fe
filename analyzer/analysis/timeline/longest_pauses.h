/* The longest pauses, as the program felt them. A collection may have several pauses, or share one
 * with another, so these are not the figures of `gcscope collections`. */
#pragma once

#include "analyzer/analysis/timeline/period.h"

/* The table needs a limit, which is how many it gets. */
bool longest_pauses_table(const struct period *period, struct table *out, GError **error);
