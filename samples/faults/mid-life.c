/* A cache makes a new entry for each one that it evicts. Entries live just long enough to reach
 * gen2, where only a full collection can free them. The repair overwrites the evicted entry. */
#include "lesson.h"

enum { ENTRIES = 12000, ENTRY_BYTES = 1000 };
static void **cache;

static NAMED void remember(long key, bool reuse)
{
    long *entry = reuse ? cache[key % ENTRIES] : NULL;
    if (!entry) {
        entry = gcs_new_bytes(ENTRY_BYTES);
        GCS_STORE(cache[key % ENTRIES], (void *)entry);
    }
    *entry = key;
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    start((gcs_config){ .gen0_size = 2 * MB, .background = GCS_OFF });
    gcs_add_root(&cache, "cache");
    cache = gcs_new_refs(ENTRIES);

    for (long key = 0; key < 200000; key++) {
        remember(key, fixed);
        serve(key % 128 == 0);
    }
}
