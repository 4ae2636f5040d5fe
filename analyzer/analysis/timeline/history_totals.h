/* Totals of the tables that have several rows for each collection. They belong to the store. */
#pragma once

#include "analyzer/analysis/timeline/history.h"

struct phase_totals {
    struct sums ns, bytes;
    struct sums young_ns, young_bytes; /* in collections that are not full ones */
    bool concurrent;
};

/* Of struct phase_totals, by name. The collections for snapshots are left out. */
GHashTable *history_phases(const struct period *period, GError **error);
struct phase_totals history_phase(GHashTable *phases, const char *name);

/* Of all the spaces that have one role, taken together in each collection. */
struct role_totals {
    struct sums size_bytes; /* the greater of before and after */
    struct sums promoted_bytes;
    /* The rest come only from the collections that condemn these spaces, that is, free their dead
     * objects. */
    struct sums condemned_bytes, survived_bytes, died_bytes, budget_bytes;
    struct sums young_survived_bytes; /* in collections that are not full ones */
    struct sums heap_after_bytes;     /* of all spaces */
};

/* An array of SPACE_ROLE_COUNT. */
const struct role_totals *history_roles(const struct period *period, GError **error);
