#include "analyzer/rules/evidence.h"

#include <string.h>

#define NO_TREND                    \
    {                               \
        {                           \
            NAN, NAN, NAN, NAN, NAN \
        }                           \
    }
#define NO_SPACE              \
    {                         \
        NAN, NAN, NAN, NAN, 0 \
    }

bool is_type_address(const char *name)
{
    return name && strstr(name, "(type 0x");
}

/* Only what a rule tests for having been recorded needs to be named here. */
struct evidence evidence_none(void)
{
    return (struct evidence){
        .elapsed_ns = NAN,
        .processors = NAN,
        .pauses = { .count = NAN, .longest_suspension_ns = NAN, .watched_ns = NAN },
        .collections = { .count = NAN,
                         .induced_count = NAN,
                         .large_count = NAN,
                         .gen0_bytes = NAN,
                         .card_ns = NAN,
                         .card_bytes = NAN,
                         .relocate_ns = NAN,
                         .threads = NAN,
                         .unused_context_bytes = NAN },
        .fragmentation = { .small = NO_SPACE,
                           .large = NO_SPACE,
                           .stranded_bytes = NAN,
                           .request_bytes = NAN },
        .finalizers = { .finalized = NAN, .backlog = NAN, .waiting = NAN },
        .allocations = { .bytes = NAN,
                         .followed_bytes = NAN,
                         .boxed.bytes = NAN,
                         .closures.bytes = NAN,
                         .threads = NAN },
        .growth = { .heap = NO_TREND },
        .memory = { .peak_heap_bytes = NAN,
                    .peak_gen0_bytes = NAN,
                    .recommitted_bytes = NAN,
                    .remapped_bytes = NAN,
                    .native = NO_TREND,
                    .heap_limit_bytes = NAN,
                    .limit_bytes = NAN,
                    .load = NAN },
        .heap = { .bytes = NAN,
                  .duplicate_bytes = NAN,
                  .sparse_bytes = NAN,
                  .boxed.amount = NAN,
                  .old_to_young = NAN },
    };
}

static double length_of(const struct trend_point *points, size_t count, double longest_gap)
{
    double length = 0;
    for (size_t i = 1; i < count; i++)
        length += fmin(points[i].at - points[i - 1].at, longest_gap);
    return length;
}

/* A program that idles or is held up must not leave a part empty, so no gap between two points
 * counts for more than a twentieth of the run. The run is measured with its gaps cut once, too. */
struct trend trend_of(const struct trend_point *points, size_t count)
{
    struct trend trend = NO_TREND;
    double longest_gap = length_of(points, count, length_of(points, count, INFINITY) / 20) / 20;
    double length = length_of(points, count, longest_gap), at = 0;

    for (size_t i = 0; i < count && length > 0; i++) {
        at += i > 0 ? fmin(points[i].at - points[i - 1].at, longest_gap) : 0;
        double *low = &trend.lows[(int)fmin(fmax(at / length * TREND_PARTS, 0), TREND_PARTS - 1)];
        *low = fmin(*low, points[i].value);
    }
    return trend;
}

/* Start-up fills the first part, and one step may be a cache that warms up, so neither counts. */
double trend_rise(const struct trend *trend)
{
    const double *lows = trend->lows;
    double rise = lows[TREND_PARTS - 1] - lows[1];

    for (int part = 2; part < TREND_PARTS; part++) {
        if (isnan(lows[part] - lows[part - 1]))
            return NAN;
        if (lows[part] - lows[part - 1] <= rise / 10)
            return 0;
    }
    return fmax(rise, 0);
}
