/* Prints the length of each of several full blocking collections of a wide heap. */
#include "tests/bench/collector/probes/forest.h"

#include <time.h>

enum { COLLECTIONS = 5 };

static double now_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

int main(int argc, char **argv)
{
    forest_start(argc, argv);
    gcs_collect(2);
    for (int i = 0; i < COLLECTIONS; i++) {
        double start_ms = now_ms();
        gcs_collect(2);
        fprintf(stderr, "full_ms=%.3f\n", now_ms() - start_ms);
    }
    return 0;
}
