#include "analyzer/model/timeline/tally.h"

#include <glib.h>

#define US INT64_C(1000)
#define MS (1000 * US)

const int64_t tally_bucket_ns[TALLY_BUCKETS] = {
    50 * US, 100 * US, 250 * US, 500 * US, MS,       2500 * US, 5 * MS,    10 * MS,
    25 * MS, 50 * MS,  100 * MS, 250 * MS, 500 * MS, 1000 * MS, 2500 * MS, 10000 * MS,
};

static void forget_sizes(struct tally *tally)
{
    for (int id = 0; id < MOST_SPACES; id++)
        tally->sizes[id] = space_sizes_unrecorded(id);
}

struct tally tally_empty(void)
{
    struct tally tally = { .latest_collection = UNRECORDED,
                           .allocated_bytes = UNRECORDED,
                           .committed_bytes = UNRECORDED,
                           .resident_bytes = UNRECORDED };
    forget_sizes(&tally);
    return tally;
}

void tally_add_collection(struct tally *tally, const struct collection *collection,
                          const struct space_sizes *sizes, size_t count)
{
    bool has_sizes = false;

    if (collection->generation >= GEN0 && collection->generation <= GEN2)
        tally->collections[collection->generation]++;
    for (size_t i = 0; i < count; i++) {
        if (space_is_young(&tally->spaces.each[sizes[i].space]))
            add_to_total(&tally->promoted_bytes, sizes[i].promoted_bytes);
        has_sizes |= sizes[i].after_bytes != UNRECORDED;
    }
    tally->allocated_bytes = MAX(tally->allocated_bytes, collection->allocated_bytes);

    /* Collections come as they finish, so these are the latest sizes whatever the number. */
    if (collection->committed_bytes != UNRECORDED)
        tally->committed_bytes = collection->committed_bytes;
    if (!has_sizes)
        return;
    tally->latest_collection = collection->number;
    /* Most collections tell of every space, and then leave nothing to forget. */
    if (count < tally->spaces.count)
        forget_sizes(tally);
    for (size_t i = 0; i < count; i++)
        tally->sizes[sizes[i].space] = sizes[i];
}

void tally_add_pause(struct tally *tally, const struct pause *pause)
{
    int bucket = 0;

    if (pause_is_for_snapshot(pause))
        return;
    while (bucket < TALLY_BUCKETS && pause->duration_ns > tally_bucket_ns[bucket])
        bucket++;
    tally->pauses_in_bucket[bucket]++;
    tally->recent_pause_ns[tally->pauses++ % TALLY_RECENT_PAUSES] = pause->duration_ns;
    add_to_total(&tally->pause_ns, pause->duration_ns);
    tally->longest_pause_ns = MAX(tally->longest_pause_ns, pause->duration_ns);
}
