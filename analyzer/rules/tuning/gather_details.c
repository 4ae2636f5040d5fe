/* The evidence that only a detailed source has: spaces, safepoints, stalls, processor times and
 * memory outside the heap. */
#include "analyzer/model/timeline/facts.h"
#include "analyzer/rules/gather/gather.h"
#include "analyzer/rules/tuning/evidence.h"

/* A log gives processor time in hundredths of a second, for user and system apart. */
#define PROCESSOR_ROUNDING_NS (20 * MS)
#define LEAST_LOST_NS (30 * MS)

/* A heap has about 2,048 regions. */
#define MOST_REGIONS 4096
#define NEARLY_ALL 0.85

struct space_reading {
    const struct history *history;
    struct tuning_evidence *evidence;
    GArray *metadata_points;
    double large_bytes; /* after the latest collection */
    /* For each number of regions, how often the large objects grew or shrank by that many. */
    uint32_t *changes;
};

static void count_change(struct space_reading *reading, double bytes)
{
    double regions = round(fabs(bytes) / reading->evidence->region_bytes);

    if (regions >= 1 && regions < MOST_REGIONS)
        reading->changes[(size_t)regions]++;
}

/* Large objects take whole regions. If most are alike, nearly every change is a multiple of one
 * object's regions. A steady program also repeats one change with small deviations, so exceptions
 * are allowed only where several multiples occur. Returns NaN if there were too few changes. */
static double regions_of_step(const uint32_t *changes)
{
    double all = 0;

    for (size_t regions = 1; regions < MOST_REGIONS; regions++)
        all += changes[regions];
    for (size_t step = MOST_REGIONS - 1; all >= 3 && step >= 1; step--) {
        double fitting = 0, multiples = 0;
        for (size_t regions = step; regions < MOST_REGIONS; regions += step) {
            fitting += changes[regions];
            multiples += changes[regions] > 0;
        }
        if (fitting >= (multiples >= 3 ? NEARLY_ALL : 1) * all)
            return (double)step;
    }
    return NAN;
}

static void take_metadata(struct space_reading *reading, const struct space_sizes *row)
{
    struct metadata_evidence *metadata = &reading->evidence->metadata;
    const struct collection *gc = history_find(reading->history, row->collection);
    struct trend_point point = { gc ? figure_of(gc->start_ns) : NAN, figure_of(row->after_bytes),
                                 false };

    metadata->peak_bytes = fmax(
        metadata->peak_bytes, fmax(figure_of(row->before_bytes), figure_of(row->committed_bytes)));
    metadata->peak_bytes = fmax(metadata->peak_bytes, point.value);
    if (isnan(point.at + point.value))
        return;
    GArray *points = reading->metadata_points;
    if (points->len > 0)
        metadata->freed_bytes +=
            fmax(fmax(g_array_index(points, struct trend_point, points->len - 1).value,
                      figure_of(row->before_bytes)) -
                     point.value,
                 0);
    g_array_append_val(points, point);
}

static bool take_sizes(const struct space_sizes *rows, size_t count, void *context)
{
    struct space_reading *reading = context;
    struct large_evidence *large = &reading->evidence->large;

    for (const struct space_sizes *row = rows; row < rows + count; row++) {
        const struct space *space = spaces_find(&reading->history->spaces, row->space);
        if (space && space->role == SPACE_ROLE_OUTSIDE)
            take_metadata(reading, row);
        if (!space || space->role != SPACE_ROLE_LARGE || row->after_bytes < 0)
            continue;
        large->peak_bytes = fmax(large->peak_bytes, figure_of(row->after_bytes));
        count_change(reading, figure_of(row->before_bytes) - reading->large_bytes);
        reading->large_bytes = figure_of(row->after_bytes);
        count_change(reading, figure_of(row->before_bytes) - reading->large_bytes);
    }
    return true;
}

void tuning_gather_spaces(struct gatherer *gatherer, struct tuning_evidence *evidence)
{
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(struct trend_point));
    g_autofree uint32_t *changes = g_new0(uint32_t, MOST_REGIONS);
    struct space_reading reading = { gatherer->history, evidence, points, NAN, changes };

    evidence->metadata.peak_bytes = evidence->large.peak_bytes = NAN;
    visit_space_sizes(&gatherer->period, take_sizes, &reading, &gatherer->error);
    evidence->metadata.trend = trend_of((void *)points->data, points->len);
    evidence->large.step_bytes = regions_of_step(changes) * evidence->region_bytes;
}

static bool take_pauses(const struct pause *pauses, size_t count, void *context)
{
    struct starvation_evidence *starved = context;

    for (const struct pause *pause = pauses; pause < pauses + count; pause++) {
        double user_ns = figure_of(pause->user_ns), system_ns = figure_of(pause->system_ns);
        double real_ns = figure_of(pause->duration_ns), used_ns = user_ns + system_ns;
        if (isnan(real_ns + used_ns) || pause_is_for_snapshot(pause))
            continue;
        starved->timed_count++;
        starved->timed_ns += real_ns;
        starved->all_processor_ns += used_ns;
        if (real_ns > 2 * (used_ns + PROCESSOR_ROUNDING_NS) && real_ns > used_ns + LEAST_LOST_NS) {
            starved->count++;
            starved->real_ns += real_ns;
            starved->processor_ns += used_ns;
            if (real_ns - used_ns > starved->worst_real_ns - starved->worst_processor_ns) {
                starved->worst_real_ns = real_ns;
                starved->worst_processor_ns = used_ns;
                starved->worst_collection = figure_of(pause->collection);
            }
        } else if (real_ns > LONG_PAUSE_NS && system_ns > 2 * user_ns + PROCESSOR_ROUNDING_NS) {
            starved->paging_count++;
            starved->paging_ns += real_ns * system_ns / used_ns;
            starved->paging_system_ns += system_ns;
            starved->paging_user_ns += user_ns;
        }
    }
    return true;
}

static void add_wait(struct wait_evidence *waits, int64_t start_ns, int64_t ns, const char *name)
{
    waits->count++;
    waits->summed_ns += (double)ns;
    if ((double)ns > waits->longest_ns) {
        waits->longest_ns = (double)ns;
        waits->longest_at_ns = figure_of(start_ns);
        waits->worst = name;
    }
}

static void gather_safepoints(struct gatherer *gatherer, struct wait_evidence *waits)
{
    const struct safepoint_list *all = read_safepoints(&gatherer->period, &gatherer->error);

    for (EACH_ROW(stop, all)) {
        waits->all_count += stop->suspend_ns != UNRECORDED;
        if ((double)stop->suspend_ns <= SLOW_SUSPENSION_NS)
            continue;
        add_wait(waits, stop->start_ns, stop->suspend_ns, stop->operation);
        waits->total_ns += (double)stop->suspend_ns;
    }
}

/* Many threads stall at once, so the time counts during which any of them did. They come in the
 * order in which they end, or in which they begin. */
static void gather_stalls(struct gatherer *gatherer, struct wait_evidence *waits)
{
    const struct stall_list *all = read_stalls(&gatherer->period, &gatherer->error);
    double from_ns = 0, until_ns = 0, counted_until_ns = 0;

    waits->all_count = period_has(&gatherer->period, CAPABILITY_STALLS) ? 0 : NAN;
    for (EACH_ROW(stall, all)) {
        double start_ns = figure_of(stall->start_ns),
               end_ns = start_ns + figure_of(stall->duration_ns);
        if (g_strcmp0(stall->kind, STALL_ALLOCATION) != 0 || isnan(end_ns))
            continue;
        add_wait(waits, stall->start_ns, stall->duration_ns, stall->thread_name);
        waits->all_count = waits->count;
        if (start_ns > until_ns) {
            waits->total_ns += until_ns - from_ns;
            counted_until_ns = until_ns;
            from_ns = start_ns;
        }
        from_ns = fmax(fmin(from_ns, start_ns), counted_until_ns);
        until_ns = fmax(until_ns, end_ns);
    }
    waits->total_ns += until_ns - from_ns;
}

void tuning_gather_waits(struct gatherer *gatherer, struct tuning_evidence *evidence)
{
    visit_pauses(&gatherer->period, take_pauses, &evidence->starvation, &gatherer->error);
    gather_safepoints(gatherer, &evidence->safepoints);
    gather_stalls(gatherer, &evidence->stalls);
}

static void free_points(void *points)
{
    g_array_unref(points);
}

/* Buffers are also a part of another category, and are the closer name for it. */
void tuning_gather_outside(struct gatherer *gatherer, struct tuning_evidence *evidence)
{
    const struct native_memory_list *all = read_native_memory(&gatherer->period, &gatherer->error);
    g_autoptr(GHashTable) series = g_hash_table_new_full(NULL, NULL, NULL, free_points);
    struct native_evidence *native = &evidence->native;
    double most_bytes = 0;
    GHashTableIter entries;
    void *category, *found;

    for (EACH_ROW(use, all)) {
        struct trend_point point = { figure_of(use->time_ns), figure_of(use->committed_bytes),
                                     false };
        if (!use->category || isnan(point.at + point.value) ||
            names_match(evidence->tuning->lone_native_categories, use->category))
            continue;
        GArray *points = g_hash_table_lookup(series, use->category);
        if (!points)
            g_hash_table_insert(series, (char *)use->category,
                                points = g_array_new(false, false, sizeof point));
        g_array_append_val(points, point);
    }
    g_hash_table_iter_init(&entries, series);
    while (g_hash_table_iter_next(&entries, &category, &found)) {
        const GArray *points = found;
        const struct trend_point *first = (void *)points->data, *last = first + points->len - 1;
        struct trend trend = trend_of(first, points->len);
        bool is_buffers = strcmp(category, NATIVE_BUFFERS) == 0;
        /* Buffers that have come to outweigh the heap count even if they grew in one step. */
        double rise = is_buffers && last->value > 2 * evidence->peak_committed_bytes
                          ? last->value - first->value
                          : trend_rise(&trend);
        native->has_account |= !is_buffers && !isnan(rise);
        if (rise * (is_buffers ? 2 : 1) > most_bytes) {
            most_bytes = rise * (is_buffers ? 2 : 1);
            native->category = category;
            native->first_bytes = fmax(last->value - rise, 0);
            native->last_bytes = last->value;
        }
    }
}
