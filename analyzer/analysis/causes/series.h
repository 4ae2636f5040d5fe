/* Several snapshots of one program, oldest first, and the places that grow from one to the next. */
#pragma once

#include "analyzer/analysis/causes/holding.h"
#include "analyzer/analysis/heap/growers.h"

/* Opens the snapshots that come before `last`, and gives them as struct heap *, oldest first. They
 * are those of `earlier`, which ends with NULL. If that is NULL or empty, they are some of those
 * that the recording of `last` has. `notes`, which may be NULL, hears if the order seems wrong. */
GPtrArray *heaps_open_before(struct heap *last, const struct scope *const *earlier,
                             struct table *notes, GError **error);

/* From one snapshot to another, or NaN if they do not say when they were taken. */
double heaps_seconds_between(const struct heap *before, const struct heap *after);

struct growing_place {
    struct heap_holding *holding; /* in the last snapshot */
    struct heap_grower grower; /* since the first; the figures include the parts that were joined */
    double *gains;             /* in bytes, since each of the earlier snapshots */
    bool is_steady;            /* it grew at every step */
    /* Where objects keep their ids: the items that were made between the first two of three or more
     * snapshots, and are still alive in the last. Otherwise NaN. */
    double survivors;
};

struct heap_series {
    GPtrArray *places;        /* of struct growing_place *: the steady first, then by their gain */
    struct heap_gains *gains; /* from the first snapshot to the last */
    /* The part of the whole gain that is loaded code, is held softly or by the runtime, or is
     * spread too thinly to have a holder. */
    double warm_up_bytes;
};

/* `earlier` is not empty, and its paths match those of the walker's heap. */
struct heap_series *heap_series_compare(struct walker *walker, const GPtrArray *earlier);

/* The same from gains that were estimated, which it takes over. */
struct heap_series *heap_series_estimated(struct walker *walker, struct heap_gains *gains);

void heap_series_free(struct heap_series *series);

typedef struct heap_series HeapSeries; /* for g_autoptr(HeapSeries) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeapSeries, heap_series_free)
