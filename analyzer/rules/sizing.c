#include "analyzer/rules/sizing.h"

#include <math.h>

#define MEGABYTE 1048576.0

/* With this much room, a full collection frees twice as much as it has to mark. */
#define ROOM_FOR_LIVE_BYTES 3
#define AIMED_YOUNG_SHARE 0.04
/* The young generation takes three times its size in memory, so there is a bound. */
#define LEAST_YOUNG_MEGABYTES 64
#define MOST_YOUNG_MEGABYTES 256

static double round_up(double bytes, double steps_to_a_doubling)
{
    double megabytes = fmin(fmax(bytes / MEGABYTE, 16), 1e9);
    double step = exp2(floor(log2(megabytes))) / steps_to_a_doubling;
    return ceil(megabytes / step) * step;
}

/* A young collection costs about as much as survives it, which changes little with the size of the
 * young generation. So twice that size means half as many of them, and half the time. */
struct advised_sizes sizing_advise(const struct evidence *evidence)
{
    const struct memory_evidence *memory = &evidence->memory;
    double live_bytes =
        isnan(memory->peak_live_bytes) ? memory->peak_heap_bytes : memory->peak_live_bytes;
    double young_share = evidence->collections.young_ns / evidence->elapsed_ns;
    double young_bytes = memory->peak_gen0_bytes * fmax(young_share / AIMED_YOUNG_SHARE, 2);

    return (struct advised_sizes){
        round_up(fmax(ROOM_FOR_LIVE_BYTES * live_bytes, 1.5 * memory->heap_limit_bytes), 4),
        fmin(fmax(round_up(young_bytes, 1), LEAST_YOUNG_MEGABYTES), MOST_YOUNG_MEGABYTES),
    };
}

static void fill_in(GString *text, const char *name, double megabytes)
{
    char figure[32];

    g_snprintf(figure, sizeof figure, "%.0f", megabytes);
    g_string_replace(text, name, figure, 0);
}

void sizing_fill_in(GString *text, struct advised_sizes sizes)
{
    fill_in(text, "{old_megabytes}", sizes.old_megabytes);
    fill_in(text, "{young_megabytes}", sizes.young_megabytes);
}
