/* Linked beside a workload, over either collector, to print its pauses at exit. */
#include <gcscope/gc.h>
#include <inttypes.h>
#include <stdio.h>

__attribute__((destructor)) static void print_pauses(void)
{
    gcs_stats stats;
    gcs_get_stats(&stats, sizeof stats);
    fprintf(stderr, "longest_pause_ms=%.3f\ntotal_pause_ms=%.3f\n", stats.pause_longest_ns / 1e6,
            stats.pause_total_ns / 1e6);
    for (int generation = 0; generation <= 2; generation++)
        fprintf(stderr, "gen%d=%" PRIu64 "\n", generation, stats.collections[generation]);
}
