/* Totals of the tables that have several rows for each collection. They belong to the store. */
#pragma once

#include "analyzer/analysis/timeline/history.h"

struct phase_totals {
    struct sums ns, bytes;
    struct sums young_ns, young_bytes; /* in collections of gen0 and gen1 */
};

/* Of struct phase_totals, by name. Forced collections are left out. */
GHashTable *history_phases(const struct period *period, GError **error);
struct phase_totals history_phase(GHashTable *phases, const char *name);

struct generation_totals {
    struct sums size_bytes; /* the greater of before and after */
    struct sums promoted_bytes;
    /* The rest mean something only in the collections that condemn the generation. */
    struct sums condemned_bytes, survived_bytes, died_bytes, budget_bytes;
    struct sums young_survived_bytes; /* in collections of gen0 and gen1 */
    struct sums heap_after_bytes;     /* of all generations */
};

/* An array of GENERATION_COUNT. */
const struct generation_totals *history_generations(const struct period *period, GError **error);
