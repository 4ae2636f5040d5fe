/* How long and how often a program was stopped. Pauses for snapshots are kept apart throughout. */
#pragma once

#include "analyzer/analysis/timeline/history.h"

struct pause_figures {
    int64_t count, total_ns;
    int64_t p50_ns, p90_ns, p99_ns, max_ns; /* by nearest rank; UNRECORDED if there is no pause */
};

/* Fills in the figures of each group, and of PAUSES_ALL. */
void pauses_figures(struct stop_list stops, struct pause_figures figures[PAUSES_ALL + 1]);

/* The same for a period. The array belongs to the store. */
const struct pause_figures *pauses_figures_of(const struct period *period, GError **error);

/* The time paused between two moments. */
int64_t pauses_between(struct stop_list stops, int64_t from_ns, int64_t to_ns);

/* Minimum mutator utilisation: the least share of any window of that length in which the program
 * ran. NaN if the period is shorter than the window. */
double pauses_utilisation(struct stop_list stops, int64_t from_ns, int64_t to_ns,
                          int64_t window_ns);

/* Counts, percentiles and promotion for each generation, and for all. */
bool pauses_generations_table(const struct period *period, struct table *out, GError **error);

/* For each name of the program's spans, the pause time inside them. */
bool pauses_spans_table(const struct period *period, struct table *out, GError **error);
