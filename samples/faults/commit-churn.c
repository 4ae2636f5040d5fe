/* The heap is shrunk after every job, and the next job has the kernel zero the same memory again.
 * The repair lets the collector keep what it will need. */
#include "lesson.h"

static NAMED void finish_job(bool shrink)
{
    if (shrink)
        gcs_collect_full(GCS_COLLECT_COMPACT);
    usleep(1000);
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    start((gcs_config){ .gen0_size = 16 * MB });

    for (int job = 0; job < 60; job++) {
        for (int i = 0; i < 12000; i++)
            gcs_keep_alive(gcs_new_bytes(KB));
        finish_job(!fixed);
    }
}
