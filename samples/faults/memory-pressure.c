/* A cache is sized to nearly all of the heap's limit, which leaves the collector no room to work
 * in. The repair gives it a third. */
#include "lesson.h"

enum { LIMIT_MB = 64 };
static void **cache;

int main(int argc, char **argv)
{
    size_t entries = (is_fixed(argc, argv) ? LIMIT_MB / 3 : LIMIT_MB - 8) * KB;
    start((gcs_config){ .heap_limit = LIMIT_MB * MB, .gen0_size = MB, .background = GCS_OFF });
    gcs_add_root(&cache, "cache");

    cache = gcs_new_refs(entries);
    for (size_t i = 0; i < entries; i++) {
        size_t *entry = gcs_new_bytes(1000);
        *entry = i;
        GCS_STORE(cache[i], (void *)entry);
    }
    gcs_collect(2);
    serve(1500);
}
