#include "analyzer/model/timeline/tally.h"

#include <glib.h>

#define US INT64_C(1000)
#define MS (1000 * US)

const int64_t tally_bucket_ns[TALLY_BUCKETS] = {
    50 * US, 100 * US, 250 * US, 500 * US, MS,       2500 * US, 5 * MS,    10 * MS,
    25 * MS, 50 * MS,  100 * MS, 250 * MS, 500 * MS, 1000 * MS, 2500 * MS, 10000 * MS,
};

#define GENERATION_NAME(constant, value, name) [constant] = (name),
const char *const tally_generation_names[GENERATION_COUNT] = { GENERATIONS(GENERATION_NAME) };

struct tally tally_empty(void)
{
    struct tally tally = { .latest_collection = UNRECORDED,
                           .allocated_bytes = UNRECORDED,
                           .committed_bytes = UNRECORDED,
                           .resident_bytes = UNRECORDED };
    for (int generation = 0; generation < GENERATION_COUNT; generation++)
        tally.generations[generation] = collection_unrecorded().generations[generation];
    return tally;
}

void tally_add_collection(struct tally *tally, const struct collection *collection)
{
    if (collection->generation >= GEN0 && collection->generation <= GEN2)
        tally->collections[collection->generation]++;
    for (int generation = GEN0; generation < GEN2; generation++)
        add_to_total(&tally->promoted_bytes, collection->generations[generation].promoted_bytes);
    tally->allocated_bytes = MAX(tally->allocated_bytes, collection->allocated_bytes);

    /* Collections come as they finish, so these are the latest sizes whatever the number. */
    if (collection->committed_bytes != UNRECORDED)
        tally->committed_bytes = collection->committed_bytes;
    bool has_sizes = false;
    for (int generation = 0; generation < GENERATION_COUNT; generation++)
        has_sizes |= collection->generations[generation].after_bytes != UNRECORDED;
    if (!has_sizes)
        return;
    tally->latest_collection = collection->number;
    for (int generation = 0; generation < GENERATION_COUNT; generation++)
        tally->generations[generation] = collection->generations[generation];
}

void tally_add_pause(struct tally *tally, const struct pause *pause)
{
    int bucket = 0;

    if (g_strcmp0(pause->reason, PAUSE_FOR_SNAPSHOT) == 0)
        return;
    while (bucket < TALLY_BUCKETS && pause->duration_ns > tally_bucket_ns[bucket])
        bucket++;
    tally->pauses_in_bucket[bucket]++;
    tally->recent_pause_ns[tally->pauses++ % TALLY_RECENT_PAUSES] = pause->duration_ns;
    add_to_total(&tally->pause_ns, pause->duration_ns);
    tally->longest_pause_ns = MAX(tally->longest_pause_ns, pause->duration_ns);
}
