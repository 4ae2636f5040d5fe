/* Collections or pauses, added up by a name or a number. */
#pragma once

#include "analyzer/analysis/timeline/history.h"

struct group_totals {
    const char *name;
    double number;
    double count;
    double sequels; /* of those, as history_is_sequel has them */
    struct sums full, ns;
};

/* Each gives struct group_totals, the most time first. */
GArray *history_reasons(const struct history *history, bool with_snapshots);
/* Of the pauses that waited longer than that for their threads, by the last one to stop. */
GArray *history_last_threads(const struct history *history, double over_ns);
