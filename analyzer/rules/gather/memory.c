/* How large the heap and the process were over time. */
#include "analyzer/analysis/timeline/memory_totals.h"
#include "analyzer/analysis/timeline/segments.h"
#include "analyzer/rules/gather/gather.h"

/* A recording that joined a process late begins with a collection of a high number. */
static double age_of_process(struct gatherer *gatherer)
{
    enum { MOST_MISSED_COLLECTIONS = 3 };
    const struct period *period = &gatherer->period;
    const struct timeline_extent_list *extent = read_timeline_extent(period, &gatherer->error);
    struct period first = period_of_process(period->store, period->process);

    first = period_of_collections(&first, 0, MOST_MISSED_COLLECTIONS + 1);
    const struct collection_list *early =
        extent ? read_collections(&first, &gatherer->error) : NULL;
    return early && early->count > 0 && extent->count > 0
               ? (double)period->to_ns - (double)extent->rows->start_ns
               : NAN;
}

void gather_growth(struct gatherer *gatherer, const struct heap *heap)
{
    struct growth_evidence *growth = &gatherer->evidence->growth;
    const struct period *period = &gatherer->period;
    g_autofree struct trend_point *points =
        g_new(struct trend_point, gatherer->history->collections->count + 1);
    int64_t last_ns = UNRECORDED;
    size_t count = 0;

    EACH_COLLECTION (gatherer->history, gc) {
        last_ns = MAX(last_ns, gc->start_ns);
        if (gc->start_ns != UNRECORDED && gc->after_bytes != UNRECORDED)
            points[count++] = (struct trend_point){ (double)gc->start_ns, (double)gc->after_bytes,
                                                    gc->generation == GEN2 };
    }
    bool is_final = heap && heap->info.time_ns >= last_ns && heap->info.time_ns <= period->to_ns;
    struct trend_point last_full =
        trend_remove_garbage(points, count, is_final ? (double)heap->live.bytes : NAN);

    growth->heap = trend_of(points, count);
    growth->bytes_per_ns = trend_pace(points, count);
    growth->age_ns = age_of_process(gatherer);
    growth->last_full_ns = last_full.at;
    growth->last_full_bytes = last_full.value;
    growth->last_collection_share =
        (figure_of(last_ns) - (double)period->from_ns) / (double)(period->to_ns - period->from_ns);
    gather_old_objects(gatherer);
}

/* Exact from segments, or else as each collection left it. It begins before the period does. */
static GArray *committed_points(struct gatherer *gatherer)
{
    const struct period *period = &gatherer->period;
    const struct segment_change_list *changes = segments_until_end(period, &gatherer->error);
    GArray *points = g_array_new(false, false, sizeof(struct trend_point));
    struct trend_point point = { 0 };

    for (EACH_ROW(change, changes)) {
        double bytes = segments_commit_of(change);
        if (isnan(bytes))
            continue;
        point = (struct trend_point){ (double)change->time_ns, point.value + bytes, false };
        g_array_append_val(points, point);
    }
    if (points->len > 0)
        return points;

    struct period all = period_of_process(period->store, period->process);
    const struct collection_list *collections =
        read_collections(period->whole ? period : &all, &gatherer->error);
    for (EACH_ROW(gc, collections)) {
        point =
            (struct trend_point){ figure_of(gc->start_ns), figure_of(gc->committed_bytes), false };
        if (point.at <= (double)period->to_ns && !isnan(point.value))
            g_array_append_val(points, point);
    }
    return points;
}

/* Memory is recommitted when the total rises without passing its earlier peak. */
static void gather_commits(struct gatherer *gatherer, const GArray *committed)
{
    struct memory_evidence *memory = &gatherer->evidence->memory;
    const struct trend_point *points = (void *)committed->data;

    for (guint i = 0; i < committed->len; i++) {
        if (i == 0 || points[i].at < (double)gatherer->period.from_ns)
            memory->recommitted_bytes = 0;
        else
            memory->recommitted_bytes +=
                fmax(fmin(points[i].value, memory->peak_committed_bytes) - points[i - 1].value, 0);
        memory->peak_committed_bytes = fmax(memory->peak_committed_bytes, points[i].value);
    }
}

/* Against the most that the heap has committed so far, since resident pages lag behind it. */
static void gather_native(struct gatherer *gatherer, const GArray *committed)
{
    struct memory_evidence *memory = &gatherer->evidence->memory;
    const struct memory_sample_list *samples =
        read_memory_samples(&gatherer->period, &gatherer->error);
    g_autofree struct trend_point *points =
        g_new(struct trend_point, samples ? samples->count + 1 : 1);
    const struct trend_point *commits = (void *)committed->data;
    g_autofree double *commit_bytes = g_new(double, samples ? samples->count + 1 : 1);
    double peak_bytes = NAN;
    size_t count = 0, next = 0;

    memory->resident_bytes = NAN;
    for (EACH_ROW(sample, samples)) {
        double at = (double)sample->time_ns, earlier_peak_bytes = peak_bytes;
        memory->resident_bytes = figure_of(sample->resident_bytes);
        for (; next < committed->len && commits[next].at <= at; next++)
            peak_bytes = fmax(peak_bytes, commits[next].value);
        commit_bytes[count] = fmax(peak_bytes - earlier_peak_bytes, 0);
        if (!isnan(memory->resident_bytes - peak_bytes))
            points[count++] =
                (struct trend_point){ at, memory->resident_bytes - peak_bytes, false };
    }
    memory->native = trend_of(points, count);
    trend_fill_dips(points, commit_bytes, count);
    memory->untouched_bytes = fmax(trend_of(points, count).lows[1] - memory->native.lows[1], 0);

    count = 0;
    for (EACH_ROW(sample, samples)) {
        if (sample->resident_bytes != UNRECORDED)
            points[count++] = (struct trend_point){ (double)sample->time_ns,
                                                    (double)sample->resident_bytes, false };
    }
    memory->resident = trend_of(points, count);
}

/* A mapping that was never touched costs nothing to give back, so the faults bound the figure. */
static void gather_mappings(struct gatherer *gatherer, double page_faults)
{
    struct mapping_totals mappings;

    if (mapping_totals_of(&gatherer->period, &mappings, &gatherer->error))
        gatherer->evidence->memory.remapped_bytes =
            fmin(mappings.unmapped_bytes + mappings.discarded_bytes, page_faults * 4096);
}

static void gather_limits(struct gatherer *gatherer, const struct memory_totals *totals)
{
    struct memory_evidence *memory = &gatherer->evidence->memory;

    memory->heap_limit_bytes = gather_fact(gatherer, "heap_limit_bytes");
    memory->peak_resident_bytes = sums_greatest(totals->resident_bytes);
    memory->limit_bytes =
        fmin(sums_least(totals->cgroup_limit_bytes), totals->least_load_limit_bytes);
    memory->load =
        fmax(totals->peak_load_share, gather_fact(gatherer, "peak_memory_load_percent") / 100);
}

static void gather_sizes(struct gatherer *gatherer)
{
    struct memory_evidence *memory = &gatherer->evidence->memory;
    struct sums heap = { 0 }, after = { 0 }, live = { 0 };

    EACH_COLLECTION (gatherer->history, gc) {
        sums_take(&heap, history_size(gc->before_bytes, gc->after_bytes));
        sums_take(&after, gc->after_bytes);
        if (history_group(gc) == (enum pause_group)GEN2)
            sums_take(&live, gc->after_bytes);
    }
    memory->peak_heap_bytes = sums_greatest(heap);
    memory->mean_after_bytes = after.total / after.count;
    memory->peak_live_bytes = sums_greatest(live);
}

void gather_memory(struct gatherer *gatherer)
{
    struct memory_evidence *memory = &gatherer->evidence->memory;
    g_autoptr(GArray) committed = committed_points(gatherer);
    struct memory_totals totals;

    if (!memory_totals_of(&gatherer->period, &totals, &gatherer->error))
        return;
    gather_holes(gatherer);
    gather_commits(gatherer, committed);
    gather_native(gatherer, committed);
    gather_limits(gatherer, &totals);
    gather_sizes(gatherer);
    if (period_has(&gatherer->period, CAPABILITY_KERNEL))
        gather_mappings(gatherer, totals.page_faults);
    memory->peak_bytes = fmax(fmax(memory->peak_resident_bytes, memory->peak_committed_bytes),
                              memory->peak_heap_bytes);
}
