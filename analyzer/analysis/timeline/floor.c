#include "analyzer/analysis/timeline/floor.h"

#include "analyzer/model/timeline/facts.h"

/* A cycle's garbage is gone after this many more collections. */
#define SETTLING_COLLECTIONS 12

static struct floor_measure settle(const struct collection *cycle, const struct collection *end)
{
    struct floor_measure least = { NULL, NAN, true };
    int seen = 0;

    for (const struct collection *gc = cycle + 1; gc < end && seen < SETTLING_COLLECTIONS; gc++) {
        if (history_group(gc) == (enum pause_group)GEN2)
            return (struct floor_measure){ NULL, NAN, false }; /* that one gives a better measure */
        if (gc->kind == COLLECTION_BACKGROUND && gc->pause_ns > 0)
            break;
        if (gc->kind == COLLECTION_BACKGROUND || gc->start_ns < cycle->end_ns ||
            gc->after_bytes == UNRECORDED)
            continue;
        if (!((double)gc->after_bytes >= least.bytes))
            least = (struct floor_measure){ gc, (double)gc->after_bytes, true };
        seen++;
    }
    return seen >= 2 ? least : (struct floor_measure){ NULL, NAN, false };
}

static struct floor_measure measure_of(const struct collection *gc, const struct collection *end,
                                       const struct collector_description *collector)
{
    struct floor_measure own = { gc, figure_of(gc->after_bytes), false };

    if (gc->generation != GEN2)
        return (struct floor_measure){ NULL, NAN, false };
    if (!collector)
        own.is_certain = gc->kind != COLLECTION_BACKGROUND;
    else if (gc->kind != COLLECTION_BACKGROUND)
        own.is_certain = collector->style != COLLECTOR_CONCURRENT || !gc->failure;
    else if (gc->promoted_bytes != UNRECORDED)
        own = (struct floor_measure){ gc, (double)gc->promoted_bytes, true };
    else if (collector->style != COLLECTOR_CONCURRENT) /* A cycle without a pause was called off. */
        own = gc->pause_ns > 0 && gc->end_ns != UNRECORDED
                  ? settle(gc, end)
                  : (struct floor_measure){ NULL, NAN, false };
    return own;
}

GArray *floor_measures(const struct history *history, const struct collector_description *collector)
{
    GArray *all = g_array_new(false, false, sizeof(struct floor_measure));
    guint certain = 0;

    EACH_COLLECTION (history, gc) {
        struct floor_measure measure = measure_of(gc, end_of_gc, collector);
        if (!measure.at || isnan(measure.bytes) || measure.at->start_ns == UNRECORDED)
            continue;
        g_array_append_val(all, measure);
        certain += measure.is_certain;
    }
    /* Where most are certain, the rest would only blur them. */
    if (certain > all->len / 2) {
        struct floor_measure *measures = (void *)all->data;
        guint kept = 0;
        for (guint i = 0; i < all->len; i++) {
            if (measures[i].is_certain)
                measures[kept++] = measures[i];
        }
        g_array_set_size(all, kept);
    }
    return all;
}

GArray *floor_of_period(const struct period *period, const struct history *history)
{
    const struct runtime_tuning *tuning =
        runtime_tuning(catalog_runtime(period->store, period->process));
    return floor_measures(
        history,
        tuning ? tuning_collector(tuning, period_setting(period, SETTING_COLLECTOR)) : NULL);
}
