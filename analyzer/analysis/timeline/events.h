#pragma once

#include "analyzer/analysis/timeline/period.h"

/* The raw events, allocations among them, in order of time. `pattern` is a glob for their names, in
 * any case, or NULL. */
bool events_table(const struct period *period, const char *pattern, struct table *out,
                  GError **error);
