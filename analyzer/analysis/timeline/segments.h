#pragma once

#include "analyzer/analysis/timeline/period.h"

/* Each reserve, commit, decommit and release, with the bytes committed after it. */
bool segments_table(const struct period *period, struct table *out, GError **error);

/* In a query on one process's segments. Null until a commit: not every runtime tells of them. */
#define SEGMENTS_COMMITTED                                                            \
    "sum(CASE action WHEN 'commit' THEN bytes WHEN 'decommit' THEN -bytes END) OVER " \
    "(ORDER BY rowid ROWS UNBOUNDED PRECEDING)"
