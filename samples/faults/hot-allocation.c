/* A new scratch buffer is made for every message. With many roots to scan, the collections that
 * this brings on add up. The repair makes the buffer once. */
#include "lesson.h"

enum { CONNECTIONS = 500000, SCRATCH_BYTES = 4000 };
static void *connections[CONNECTIONS];

static NAMED int encode(int message, char *scratch)
{
    if (!scratch)
        scratch = gcs_new_bytes(SCRATCH_BYTES);
    return snprintf(scratch, SCRATCH_BYTES, "message %d", message);
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    long bytes = 0;
    start((gcs_config){ 0 });
    gcs_add_root_range(connections, CONNECTIONS, "connections");

    char *scratch = fixed ? gcs_new_bytes(SCRATCH_BYTES) : NULL;
    for (int message = 0; message < 1000000; message++) {
        bytes += encode(message, scratch);
        serve(message % 512 == 0);
    }
    printf("%ld\n", bytes);
}
