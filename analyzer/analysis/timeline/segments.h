/* How the heap's address space changed. */
#pragma once

#include "analyzer/analysis/timeline/period.h"

/* Each reserve, commit, decommit and release, with the bytes committed after it. */
bool segments_table(const struct period *period, struct table *out, GError **error);

/* What is committed is a running sum, so this gives the changes from the start of the process, and
 * not only from that of the period. */
const struct segment_change_list *segments_until_end(const struct period *period, GError **error);

/* Returns the bytes that a change commits, which are negative for a decommit, or NaN if it is
 * neither. */
double segments_commit_of(const struct segment_change *change);
