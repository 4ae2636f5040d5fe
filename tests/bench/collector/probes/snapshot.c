/* Prints how long a snapshot of a large heap stops the program, and how long a full blocking
 * collection does. */
#include "tests/bench/collector/probes/forest.h"

#include <unistd.h>

int main(int argc, char **argv)
{
    forest_start(argc, argv);
    gcs_collect(2);
    uint64_t before_ns = current_stats().pause_total_ns;
    gcs_collect(2);
    fprintf(stderr, "full_ms=%.3f\n", (current_stats().pause_total_ns - before_ns) / 1e6);

    char folder[] = "/tmp/gcscope-bench-XXXXXX";
    before_ns = current_stats().pause_total_ns;
    if (!mkdtemp(folder) || chdir(folder) != 0 || gcs_snapshot("heap.gcsnap") != 0) {
        perror("snapshot");
        return 1;
    }
    /* A collection that the snapshot causes stops the program too. */
    gcs_stats after = current_stats();
    fprintf(stderr, "snapshot_ms=%.3f\n",
            (after.snapshot_pause_total_ns + after.pause_total_ns - before_ns) / 1e6);
    return unlink("heap.gcsnap") != 0 || rmdir(folder) != 0;
}
