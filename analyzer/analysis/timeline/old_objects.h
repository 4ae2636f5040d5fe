/* What stays alive, according to the samples that a runtime follows until they die. */
#pragma once

#include "analyzer/analysis/timeline/period.h"
#include "table/table.h"

/* The samples that hang from one holder. Without paths, those that were made in one place. */
struct old_pile {
    const char *holder, *path; /* NULL without paths */
    const char *type;          /* of most of them */
    uint32_t stack;            /* that made most of those; 0 if stacks were not recorded */
    int64_t samples;
    double share; /* of all samples */
    int64_t first_born_ns, last_born_ns;
};

/* A new array of struct old_pile, the largest first. Its texts belong to the store. Samples from
 * the last tenth of the run are left out, since most of those have only not been collected yet. */
GArray *old_piles_of(const struct period *period, GError **error);

bool old_objects_table(const struct period *period, struct table *out, GError **error);
