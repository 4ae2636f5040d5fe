#include "analyzer/rules/evidence.h"

#define NO_TREND                    \
    {                               \
        {                           \
            NAN, NAN, NAN, NAN, NAN \
        }                           \
    }
#define NO_SPACE                 \
    {                            \
        NAN, NAN, NAN, NAN, 0, 0 \
    }

/* Only what a rule tests for having been recorded needs to be named here. */
struct evidence evidence_none(void)
{
    return (struct evidence){
        .runtime = &runtime_general,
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
        .conservative.splinters.growths = NAN,
        .finalizers = { .finalized = NAN, .backlog = NAN, .waiting = NAN },
        .allocations = { .bytes = NAN,
                         .followed_bytes = NAN,
                         .boxed.bytes = NAN,
                         .closures.bytes = NAN,
                         .threads = NAN },
        .growth = { .heap = NO_TREND,
                    .last_full_ns = NAN,
                    .last_full_bytes = NAN,
                    .age_ns = NAN,
                    .seconds = NAN,
                    .placed_share = NAN,
                    .grower.survivors = NAN },
        .memory = { .peak_heap_bytes = NAN,
                    .peak_gen0_bytes = NAN,
                    .peak_live_bytes = NAN,
                    .recommitted_bytes = NAN,
                    .remapped_bytes = NAN,
                    .resident = NO_TREND,
                    .native = NO_TREND,
                    .heap_limit_bytes = NAN,
                    .limit_bytes = NAN,
                    .load = NAN },
        .ending = { .exit_status = NAN, .exit_signal = NAN, .full_share = NAN, .heap_bytes = NAN },
        .heap = { .bytes = NAN,
                  .duplicate_bytes = NAN,
                  .sparse_bytes = NAN,
                  .boxed.amount = NAN,
                  .old_to_young = NAN },
    };
}

static void take_off(struct trend_point *points, size_t first, size_t end, struct trend_point since,
                     double per_ns)
{
    for (size_t i = first; i < end; i++)
        points[i].value = fmax(points[i].value - per_ns * (points[i].at - since.at), 0);
}

/* Garbage is taken to gather evenly between two full collections, and after the last one at the
 * lower of the two latest rates. A background collection's figure includes what was allocated while
 * it ran, so the next point may be the better one. */
struct trend_point trend_remove_garbage(struct trend_point *points, size_t count,
                                        double final_bytes)
{
    struct trend_point full = { count ? points[0].at : NAN, NAN, false };
    double rate = 0, earlier_rate = 0, interval = 0;
    size_t first = 0;

    for (size_t i = 0; i < count; i++) {
        if (!points[i].is_full)
            continue;
        if (i + 1 < count)
            points[i].value = fmin(points[i].value, points[i + 1].value);
        earlier_rate = rate;
        rate = i > first && points[i - 1].at > full.at
                   ? fmax(points[i - 1].value - points[i].value, 0) / (points[i - 1].at - full.at)
                   : 0;
        take_off(points, first, i, full, rate);
        interval = points[i].at - full.at;
        full = points[i];
        first = i + 1;
    }
    /* Had the rate held for many times as long again, another full collection would have come. */
    double since = count ? points[count - 1].at - full.at : 0;
    double slowing = since > 4 * interval ? interval / since : 1;
    double most = since > 0 ? (points[count - 1].value - final_bytes) / since : NAN;
    rate = fmax(fmin(fmin(rate * slowing, earlier_rate), most), 0);
    take_off(points, first, count, full, rate);
    return full.is_full ? full : (struct trend_point){ NAN, NAN, false };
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

/* Start-up fills the first part, and one step may be a cache that warms up, so neither counts. A
 * part counts only for what no later one gave back. A small rise may be noise, so only a large one
 * may stand still for a part. */
double trend_rise(const struct trend *trend)
{
    const double *lows = trend->lows;
    double rise = lows[TREND_PARTS - 1] - lows[1], floor = lows[TREND_PARTS - 1];
    int steps = 0;

    for (int part = 1; part < TREND_PARTS; part++) {
        if (isnan(lows[part]))
            return NAN;
    }
    for (int part = TREND_PARTS - 2; part >= 1; part--) {
        steps += floor - lows[part] > rise / 6;
        floor = fmin(floor, lows[part]);
        if (steps == 0)
            return 0;
    }
    return steps >= (rise > lows[1] / 2 ? 2 : 3) ? fmax(rise, 0) : 0;
}

struct trend_point trend_lowest(const struct trend_point *points, size_t count, double from,
                                double to)
{
    struct trend_point low = { NAN, NAN, false };
    double span = points[count - 1].at - points[0].at;

    for (size_t i = 0; i < count; i++) {
        double share = (points[i].at - points[0].at) / span;
        if (share >= from && share <= to && !(points[i].value >= low.value))
            low = points[i];
    }
    return low;
}

double trend_pace(const struct trend_point *points, size_t count)
{
    if (count < 2)
        return NAN;
    struct trend_point early = trend_lowest(points, count, 0.2, 1);
    struct trend_point late = trend_lowest(points, count, 0.8, 1);
    return (late.value - early.value) / (late.at - early.at);
}

void trend_fill_dips(struct trend_point *points, const double *commit_bytes, size_t count)
{
    double untouched_bytes = 0, previous = count ? points[0].value : 0;

    for (size_t i = 1; i < count; i++) {
        double fall = previous - points[i].value;
        previous = points[i].value;
        untouched_bytes = fmax(untouched_bytes + fmin(fall, commit_bytes[i]), 0);
        points[i].value += untouched_bytes;
    }
}
