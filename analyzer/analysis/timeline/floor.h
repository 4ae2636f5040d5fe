/* The heap's floor: its size without its garbage.
 *
 * Only a collection of the old generation can tell. A full one leaves just what is alive. A
 * concurrent cycle may say what it marked. If it does not, the least that the heap holds soon after
 * it is the best measure, since some collectors free the garbage only in the pauses that follow. */
#pragma once

#include "analyzer/analysis/timeline/history.h"
#include "analyzer/runtimes/tuning.h"

struct floor_measure {
    const struct collection *at; /* the collection after which the heap was that small */
    double bytes;
    bool is_certain; /* it includes nothing that was allocated during a cycle */
};

/* A new array of struct floor_measure, in order. For a `collector` that has no description, give
 * NULL: a cycle then counts for what the heap held when it ended. */
GArray *floor_measures(const struct history *history,
                       const struct collector_description *collector);

/* The same for whichever collector the period's process has. */
GArray *floor_of_period(const struct period *period, const struct history *history);
