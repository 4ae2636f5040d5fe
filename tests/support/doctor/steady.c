/* steady STEPS: allocates 256 KB a millisecond, then prints the collector's counters and idles. */
#include <gcscope/gc.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *latest;

static __attribute__((noinline)) void make_widget(const gcs_type *type)
{
    latest = gcs_new(type);
}

int main(int argc, char **argv)
{
    gcs_stats stats;
    if (argc != 2 || gcs_init(&(gcs_config){ .size = sizeof(gcs_config), .gen0_size = 4 << 20 }))
        return 2;
    const gcs_type *type = gcs_define_type("Widget\033[31m", 1024, NULL, 0);
    gcs_add_root(&latest, "latest");

    for (long steps = strtol(argv[1], NULL, 10); steps > 0; steps--) {
        for (int i = 0; i < 256; i++)
            make_widget(type);
        usleep(1000);
    }
    gcs_collect(2);
    gcs_get_stats(&stats, sizeof stats);
    printf("collections %" PRIu64 " %" PRIu64 " %" PRIu64 " %f\n", stats.collections[0],
           stats.collections[1], stats.collections[2], (double)stats.pause_total_ns / 1e9);
    fflush(stdout);
    sleep(60);
}
