/* A period's collections and pauses in memory. A day of a busy service has millions, so they are
 * read once for all the parts of an answer, and belong to the store. */
#pragma once

#include "analyzer/analysis/timeline/period.h"

/* The size of a heap or a space in one collection, or UNRECORDED. */
static inline int64_t history_size(int64_t before_bytes, int64_t after_bytes)
{
    return MAX(before_bytes, after_bytes);
}

/* The first three are those of the blocking collections of GEN0, GEN1 and GEN2. */
enum pause_group { PAUSES_BACKGROUND = 3, PAUSES_OTHER, PAUSES_ALL };

/* A pause of the collector's, cut so that it overlaps no other. */
struct stop {
    int64_t start_ns, end_ns;
    int64_t paused_before_ns; /* the sum of those before it */
    int64_t suspend_ns, collection;
    int32_t last_thread;
    enum pause_group group;
};

struct stop_list {
    const struct stop *rows;
    size_t count;
};

struct history {
    struct spaces spaces;
    bool is_story;    /* as its period is */
    bool has_sequels; /* see history_is_sequel */
    const struct collection_list *collections;
    struct stop_list stops;  /* in order */
    struct sums snapshot_ns; /* the pauses for snapshots, which are not among the stops */
    GHashTable *strays;      /* the collections that pause in the period, but start outside it */
};

const struct history *history_of(const struct period *period, GError **error);

/* Whether it counts towards the program's own figures, which one for a snapshot does not. */
static inline bool history_is_own(const struct history *history,
                                  const struct collection *collection)
{
    return collection->cause != CAUSE_SNAPSHOT || history->is_story;
}

#define EACH_COLLECTION(history, collection) for (EACH_ROW(collection, (history)->collections))
#define EACH_OWN_COLLECTION(history, collection) \
    EACH_COLLECTION (history, collection)        \
        if (history_is_own(history, collection))
#define EACH_STOP(history, stop)                                    \
    for (const struct stop *(stop) = (history)->stops.rows,         \
                           *end_ = (stop) + (history)->stops.count; \
         (stop) < end_; (stop)++)

/* The collection with that number, or NULL. */
const struct collection *collections_find(const struct collection_list *list, int64_t number);

static inline const struct collection *history_find(const struct history *history, int64_t number)
{
    return collections_find(history->collections, number);
}

/* The same for a pause's collection, which may have started before the period. */
const struct collection *history_find_any(const struct history *history, int64_t number);

static inline enum pause_group history_group(const struct collection *collection)
{
    int8_t generation = collection->generation;
    return collection->kind == COLLECTION_BACKGROUND  ? PAUSES_BACKGROUND
           : generation >= GEN0 && generation <= GEN2 ? (enum pause_group)generation
                                                      : PAUSES_OTHER;
}

/* Whether one of the history's collections goes on with the young one before it, as a cycle does
 * with the pause that starts it. The two have one reason, which arose only once. */
bool history_is_sequel(const struct history *history, const struct collection *collection);

/* What tables call the group, as "gen0" or "background". */
const char *history_group_name(const struct history *history, enum pause_group group);
