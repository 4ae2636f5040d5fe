#include "analyzer/rules/sizing.h"

#include "analyzer/rules/judge/judge.h"

/* With this much room, a full collection frees twice as much as it has to mark. */
#define ROOM_FOR_LIVE_BYTES 3
#define AIMED_YOUNG_SHARE 0.04
/* The young generation takes three times its size in memory, so there is a bound. */
#define LEAST_YOUNG_BYTES (64 * MB)
#define MOST_YOUNG_BYTES (256 * MB)
#define LEAST_HEAP_BYTES (16 * MB)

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
        .heap_bytes = fmax(fmax(ROOM_FOR_LIVE_BYTES * live_bytes, 1.5 * memory->heap_limit_bytes),
                           LEAST_HEAP_BYTES),
        .young_bytes =
            fmin(fmax(exp2(ceil(log2(young_bytes))), LEAST_YOUNG_BYTES), MOST_YOUNG_BYTES),
    };
}

/* Rounds up to a figure that a person would type: a multiple of an eighth of a power of two. */
static double round_megabytes(double bytes)
{
    double megabytes = ceil(fmin(fmax(bytes, MB), 0x1p50) / MB);
    double step = fmax(exp2(ceil(log2(megabytes))) / 8, 1);

    return ceil(megabytes / step) * step;
}

static void replace(GString *text, const char *name, double figure, const char *unit)
{
    char value[32];

    g_snprintf(value, sizeof value, "%" G_GINT64_FORMAT "%s", whole(figure), unit);
    g_string_replace(text, name, value, 0);
}

static void replace_size(GString *text, const char *name, double bytes)
{
    double megabytes = round_megabytes(bytes);

    if (fmod(megabytes, 1024) == 0)
        replace(text, name, megabytes / 1024, "g");
    else
        replace(text, name, megabytes, "m");
}

void sizing_fill_in(GString *text, struct advised_sizes sizes)
{
    replace_size(text, "{heap_size}", sizes.heap_bytes);
    replace_size(text, "{young_size}", sizes.young_bytes);
    replace_size(text, "{size}", sizes.bytes);
    replace(text, "{heap_megabytes}", round_megabytes(sizes.heap_bytes), "");
    replace(text, "{young_megabytes}", round_megabytes(sizes.young_bytes), "");
    replace(text, "{number}", sizes.number, "");
}
