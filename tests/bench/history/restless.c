/* restless COLLECTIONS: allocates until it has made that many collections. Run with a small
 * GCS_GEN0_SIZE, it gives in about two minutes as long a history as a day of a busy service. */
#include <gcscope/gc.h>
#include <stdlib.h>
#include <unistd.h>

enum { SLOTS = 16, BUFFER_BYTES = 4000, ROUNDS_BETWEEN_RESTS = 2000, REST_US = 80000 };

static void **cache;

static uint64_t collections_so_far(void)
{
    gcs_stats stats;
    gcs_get_stats(&stats, sizeof stats);
    return stats.collections[0] + stats.collections[1] + stats.collections[2];
}

int main(int argc, char **argv)
{
    if (argc != 2 || gcs_init(NULL) != 0)
        return EXIT_FAILURE;
    uint64_t wanted = strtoull(argv[1], NULL, 10);
    gcs_add_root(&cache, "cache");
    cache = gcs_new_refs(SLOTS);

    for (size_t round = 0; collections_so_far() < wanted; round++) {
        GCS_STORE(cache[round % SLOTS], gcs_new_refs(round % 7 + 1));
        for (int i = 0; i < 8; i++)
            gcs_new_bytes(BUFFER_BYTES);
        /* Without rests it would outrun the recorder, which would then lose events. */
        if (round % ROUNDS_BETWEEN_RESTS == 0)
            usleep(REST_US);
    }
    return EXIT_SUCCESS;
}
