/* How much of the heap is alive, and how that changes.
 *
 * Only a collection of the old generation can tell. A full one leaves just what is alive. A
 * concurrent cycle may say what it marked. If it does not, the least that the heap holds soon after
 * it is the best measure, since some collectors free the garbage only in the pauses that follow. */
#include "analyzer/analysis/timeline/history.h"
#include "analyzer/base/rank.h"
#include "analyzer/rules/tuning/evidence.h"

/* A cycle's garbage is gone after this many more collections. */
#define SETTLING_COLLECTIONS 12
#define NEAR_PEAK 0.85

struct measure {
    const struct collection *at; /* the collection after which the heap was that small */
    double bytes;
    bool is_certain;
};

static struct measure settle(const struct collection *cycle, const struct collection *end)
{
    struct measure least = { NULL, NAN, true };
    int seen = 0;

    for (const struct collection *gc = cycle + 1; gc < end && seen < SETTLING_COLLECTIONS; gc++) {
        if (history_group(gc) == (enum pause_group)GEN2)
            return (struct measure){ NULL, NAN, false }; /* that one gives a better measure */
        if (gc->kind == COLLECTION_BACKGROUND && gc->pause_ns > 0)
            break;
        if (gc->kind == COLLECTION_BACKGROUND || gc->start_ns < cycle->end_ns ||
            gc->after_bytes == UNRECORDED)
            continue;
        if (!((double)gc->after_bytes >= least.bytes))
            least = (struct measure){ gc, (double)gc->after_bytes, true };
        seen++;
    }
    return seen >= 2 ? least : (struct measure){ NULL, NAN, false };
}

static struct measure measure_of(const struct collection *gc, const struct collection *end,
                                 enum collector_style style)
{
    struct measure own = { gc, figure_of(gc->after_bytes), false };

    if (gc->generation != GEN2)
        return (struct measure){ NULL, NAN, false };
    if (gc->kind != COLLECTION_BACKGROUND)
        own.is_certain = style != COLLECTOR_CONCURRENT || !gc->failure;
    else if (gc->promoted_bytes != UNRECORDED)
        own = (struct measure){ gc, (double)gc->promoted_bytes, true };
    else if (style != COLLECTOR_CONCURRENT) /* A cycle without a pause was called off. */
        own = gc->pause_ns > 0 && gc->end_ns != UNRECORDED ? settle(gc, end)
                                                           : (struct measure){ NULL, NAN, false };
    return own;
}

static GArray *list_measures(const struct history *history, enum collector_style style)
{
    const struct collection *end = history->collections->rows + history->collections->count;
    GArray *all = g_array_new(false, false, sizeof(struct measure));
    guint certain = 0;

    EACH_COLLECTION (history, gc) {
        struct measure measure = measure_of(gc, end, style);
        if (isnan(measure.bytes) || measure.at->start_ns == UNRECORDED)
            continue;
        g_array_append_val(all, measure);
        certain += measure.is_certain;
    }
    /* Where most are certain, the rest would only blur them. */
    if (certain > all->len / 2) {
        struct measure *measures = (void *)all->data;
        guint kept = 0;
        for (guint i = 0; i < all->len; i++) {
            if (measures[i].is_certain)
                measures[kept++] = measures[i];
        }
        g_array_set_size(all, kept);
    }
    return all;
}

static void sum_up(const struct measure *measures, size_t count, struct floor_evidence *floor)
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
    const struct measure *next = (void *)measures->data, *end = next + measures->len;
    size_t count = 0;

    EACH_COLLECTION (history, gc) {
        while (next < end && next->at < gc)
            next++;
        if (next < end && next->at == gc)
            points[count++] = (struct trend_point){ (double)gc->start_ns, next->bytes, true };
        else if (!only_measures && gc->kind != COLLECTION_BACKGROUND &&
                 gc->start_ns != UNRECORDED && gc->after_bytes != UNRECORDED)
            points[count++] =
                (struct trend_point){ (double)gc->start_ns, (double)gc->after_bytes, false };
    }
    return count;
}

/* The lowest point from a share of the way through the points' time to another. */
static struct trend_point lowest(const struct trend_point *points, size_t count, double from,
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
    g_autoptr(GArray) measures = list_measures(history, style);
    g_autofree struct trend_point *points =
        g_new(struct trend_point, history->collections->count + 1);
    size_t count = list_points(history, measures, style == COLLECTOR_CONCURRENT, points);

    *floor = (struct floor_evidence){ NAN, NAN, false, NAN, trend_of(points, 0), NAN, NAN,
                                      NAN, NAN, NAN,   NAN };
    if (measures->len > 0)
        sum_up((void *)measures->data, measures->len, floor);
    if (count < 2)
        return;
    floor->least_bytes = lowest(points, count, 0.5, 1).value;
    if (style != COLLECTOR_CONCURRENT)
        trend_remove_garbage(points, count);

    struct trend_point early = lowest(points, count, 0.2, 1), late = lowest(points, count, 0.8, 1);
    floor->trend = trend_of(points, count);
    floor->span_ns = points[count - 1].at - points[0].at;
    floor->bytes_per_ns = (late.value - early.value) / (late.at - early.at);
    floor->first_bytes = lowest(points, count, 0, 1).value;
    floor->filling_share = filling_share(history, points, count, floor->peak_live_bytes);
}
