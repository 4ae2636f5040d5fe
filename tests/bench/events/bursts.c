/* Prints the nanoseconds that an event takes in the median burst. The rest between bursts lets
 * either side's consumer catch up, since an event that is dropped costs less than one written. */
#include "tests/bench/events/bursts.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "libgc/events/ring.h"

enum { BURSTS = 61, BURST_EVENTS = 20000, REST_US = 30000 };

static int compare(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

int main(void)
{
    double costs[BURSTS];

    events_start();
    for (int burst = 0; burst < BURSTS; burst++) {
        uint64_t start_ns = ring_monotonic_ns();
        events_emit(BURST_EVENTS);
        costs[burst] = (double)(ring_monotonic_ns() - start_ns) / BURST_EVENTS;
        usleep(REST_US);
    }
    qsort(costs, BURSTS, sizeof *costs, compare);
    printf("%.2f\n", costs[BURSTS / 2]);
    return 0;
}
