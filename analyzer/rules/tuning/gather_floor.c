/* How the heap's floor changes over a run. */
#include "analyzer/analysis/timeline/floor.h"
#include "analyzer/base/rank.h"
#include "analyzer/rules/tuning/evidence.h"

#define NEAR_PEAK 0.85

static void sum_up(const struct floor_measure *measures, size_t count, struct floor_evidence *floor)
{
    size_t late = count - count / 2;
    g_autofree double *bytes = g_new(double, late);
    double least_bytes = INFINITY;

    floor->is_certain = true;
    for (size_t i = 0; i < late; i++) {
        bytes[i] = measures[count / 2 + i].bytes;
        least_bytes = fmin(least_bytes, bytes[i]);
        floor->is_certain &= measures[count / 2 + i].is_certain;
    }
    floor->live_bytes = floor->is_certain ? rank_median(bytes, late) : least_bytes;
    floor->last_bytes = measures[count - 1].bytes;
    floor->last_ns = (double)measures[count - 1].at->start_ns;
    for (size_t i = count - MIN(count, 3); !floor->is_certain && i < count; i++)
        floor->last_bytes = fmin(floor->last_bytes, measures[i].bytes);
    floor->peak_live_bytes = floor->last_bytes;
    for (size_t i = 0; i < count; i++) {
        if (measures[i].is_certain)
            floor->peak_live_bytes = fmax(floor->peak_live_bytes, measures[i].bytes);
    }
}

/* Where the collector is concurrent, the heap's other sizes are mostly new garbage. */
static size_t list_points(const struct history *history, const GArray *measures, bool only_measures,
                          struct trend_point *points)
{
    const struct floor_measure *all = (void *)measures->data;
    size_t count = 0, next = 0;

    EACH_COLLECTION (history, gc) {
        while (next < measures->len && all[next].at < gc)
            next++;
        if (next < measures->len && all[next].at == gc)
            points[count++] = (struct trend_point){ (double)gc->start_ns, all[next].bytes, true };
        else if (!only_measures && gc->kind != COLLECTION_BACKGROUND &&
                 gc->start_ns != UNRECORDED && gc->after_bytes != UNRECORDED)
            points[count++] =
                (struct trend_point){ (double)gc->start_ns, (double)gc->after_bytes, false };
    }
    return count;
}

/* A heap that has filled spends its time in pauses. So this goes by what the program allocated, or
 * failing that by the time for which it ran. */
static double filling_share(const struct history *history, const struct trend_point *points,
                            size_t count, double peak_bytes)
{
    size_t filled = 0;
    while (filled < count &&
           !(points[filled].is_full && points[filled].value >= NEAR_PEAK * peak_bytes))
        filled++;
    double filled_ns = points[MIN(filled, count - 1)].at, end_ns = points[count - 1].at;
    double filling_ns = filled_ns - points[0].at, running_ns = end_ns - points[0].at;
    struct sums filling_bytes = { 0 }, all_bytes = { 0 };

    EACH_COLLECTION (history, gc) {
        sums_take(&all_bytes, gc->allocated_bytes);
        if ((double)gc->start_ns <= filled_ns)
            sums_take(&filling_bytes, gc->allocated_bytes);
    }
    if (sums_range(all_bytes) > 0)
        return sums_range(filling_bytes) / sums_range(all_bytes);
    EACH_STOP (history, stop) {
        double at = (double)stop->start_ns, ns = (double)(stop->end_ns - stop->start_ns);
        filling_ns -= at >= points[0].at && at < filled_ns ? ns : 0;
        running_ns -= at >= points[0].at && at < end_ns ? ns : 0;
    }
    return filling_ns / running_ns;
}

void tuning_gather_floor(const struct history *history, struct tuning_evidence *evidence)
{
    struct floor_evidence *floor = &evidence->floor;
    enum collector_style style = evidence->collector->style;
    g_autoptr(GArray) measures = floor_measures(history, evidence->collector);
    g_autofree struct trend_point *points =
        g_new(struct trend_point, history->collections->count + 1);
    size_t count = list_points(history, measures, style == COLLECTOR_CONCURRENT, points);

    *floor = (struct floor_evidence){ NAN, NAN, false, NAN, trend_of(points, 0), NAN, NAN,
                                      NAN, NAN, NAN,   NAN };
    if (measures->len > 0)
        sum_up((void *)measures->data, measures->len, floor);
    if (count < 2)
        return;
    floor->least_bytes = trend_lowest(points, count, 0.5, 1).value;
    if (style != COLLECTOR_CONCURRENT)
        trend_remove_garbage(points, count, NAN);

    floor->trend = trend_of(points, count);
    floor->span_ns = points[count - 1].at - points[0].at;
    floor->bytes_per_ns = trend_pace(points, count);
    floor->first_bytes = trend_lowest(points, count, 0, 1).value;
    floor->filling_share = filling_share(history, points, count, floor->peak_live_bytes);
}
