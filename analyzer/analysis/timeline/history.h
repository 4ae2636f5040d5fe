/* A period's collections and pauses in memory. A day of a busy service has millions, so they are
 * read once for all the parts of an answer, and belong to the store. A figure that was not recorded
 * is NaN. */
#pragma once

#include <math.h>

#include "analyzer/analysis/timeline/period.h"

/* Of the figures that were recorded. Starts as zeros. */
struct sums {
    double count, total, greatest;
};

static inline void sums_add(struct sums *sums, double figure)
{
    if (isnan(figure))
        return;
    if (sums->count++ == 0 || figure > sums->greatest)
        sums->greatest = figure;
    sums->total += figure;
}

/* Both are NaN if nothing was recorded. */
static inline double sums_total(struct sums sums)
{
    return sums.count > 0 ? sums.total : NAN;
}

static inline double sums_greatest(struct sums sums)
{
    return sums.count > 0 ? sums.greatest : NAN;
}

/* The size of a heap or a generation in one collection. */
static inline double history_size(double before_bytes, double after_bytes)
{
    return before_bytes > after_bytes ? before_bytes : after_bytes;
}

/* The first three are the generations. */
enum pause_group { PAUSES_BACKGROUND = 3, PAUSES_OTHER, PAUSES_ALL };

struct stop {
    int64_t start_ns, end_ns;
    int64_t paused_before_ns; /* the sum of those before it */
    double suspend_ns, collection, last_thread;
    enum pause_group group;
};

/* A row of `collections`. Equal texts are the same pointer. */
struct past_collection {
    const char *reason, *kind;
    double number, start_ns, pause_ns, suspend_ns;
    double before_bytes, after_bytes, promoted_bytes;
    /* These only go into estimates, or are small. */
    float generation, compacted, moved_bytes, pinned_objects, card_slots;
    float finalizers_queued, finalizers_pending, allocating_threads, unused_context_bytes;
    bool background, induced;
    bool forced; /* see IS_FOR_SNAPSHOT */
};

/* The arrays have room from the start, so that their data is never NULL. */
struct history {
    GArray *collections;     /* of struct past_collection, in order */
    GArray *stops;           /* of struct stop: the collector's pauses, in order and apart */
    struct sums snapshot_ns; /* the pauses for snapshots, which are not among them */
    GStringChunk *texts;
};

const struct history *history_of(const struct period *period, GError **error);

#define EACH_COLLECTION(history, past)                                                \
    for (const struct past_collection *(past) = (void *)(history)->collections->data, \
                                      *end_ = (past) + (history)->collections->len;   \
         (past) < end_; (past)++)
#define EACH_OWN_COLLECTION(history, past) \
    EACH_COLLECTION (history, past)        \
        if (!(past)->forced)
#define EACH_STOP(history, stop)                                     \
    for (const struct stop *(stop) = (void *)(history)->stops->data, \
                           *end_ = (stop) + (history)->stops->len;   \
         (stop) < end_; (stop)++)

const struct past_collection *history_find(const struct history *history, double number);
enum pause_group history_group(const struct past_collection *collection);
