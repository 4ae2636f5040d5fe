#include "analyzer/analysis/timeline/pauses.h"

#include <math.h>

#include "analyzer/base/order.h"
#include "analyzer/base/rank.h"
#include "analyzer/model/timeline/facts.h"

static struct pause_figures figures_of(const int64_t *durations, size_t count)
{
    struct pause_figures figures = { .count = (int64_t)count, .max_ns = UNRECORDED };
    size_t ranks[] = { (count * 50 + 99) / 100 - 1, (count * 90 + 99) / 100 - 1,
                       (count * 99 + 99) / 100 - 1 };
    int64_t found[] = { UNRECORDED, UNRECORDED, UNRECORDED };

    for (size_t i = 0; i < count; i++) {
        figures.total_ns += durations[i];
        figures.max_ns = MAX(figures.max_ns, durations[i]);
    }
    if (count > 0)
        rank_select_many(durations, count, ranks, G_N_ELEMENTS(ranks), found);
    figures.p50_ns = found[0];
    figures.p90_ns = found[1];
    figures.p99_ns = found[2];
    return figures;
}

void pauses_figures(struct stop_list stops, struct pause_figures figures[PAUSES_ALL + 1])
{
    g_autofree int64_t *durations = g_new(int64_t, stops.count + 1);
    size_t starts[PAUSES_ALL + 1] = { 0 }, ends[PAUSES_ALL];

    for (size_t i = 0; i < stops.count; i++)
        starts[stops.rows[i].group + 1]++;
    for (int group = 0; group < PAUSES_ALL; group++)
        starts[group + 1] += ends[group] = starts[group];
    for (const struct stop *stop = stops.rows; stop < stops.rows + stops.count; stop++)
        durations[ends[stop->group]++] = stop->end_ns - stop->start_ns;
    for (int group = 0; group < PAUSES_ALL; group++)
        figures[group] = figures_of(durations + starts[group], ends[group] - starts[group]);
    figures[PAUSES_ALL] = figures_of(durations, stops.count);
}

static void *load_figures(const void *period, GError **error)
{
    const struct history *history = history_of(period, error);
    struct pause_figures *figures = history ? g_new(struct pause_figures, PAUSES_ALL + 1) : NULL;

    if (figures)
        pauses_figures(history->stops, figures);
    return figures;
}

const struct pause_figures *pauses_figures_of(const struct period *period, GError **error)
{
    return period_shared(period, load_figures, g_free, error);
}

/* `begun` stops start no later than that time. */
static int64_t paused_in_first(struct stop_list stops, size_t begun, int64_t time_ns)
{
    if (begun == 0)
        return 0;
    const struct stop *stop = &stops.rows[begun - 1];
    return stop->paused_before_ns + MIN(time_ns, stop->end_ns) - stop->start_ns;
}

static int64_t paused_until(struct stop_list stops, int64_t time_ns)
{
    size_t begun = LOWER_BOUND(at, 0, stops.count, stops.rows[at].start_ns <= time_ns);
    return paused_in_first(stops, begun, time_ns);
}

int64_t pauses_between(struct stop_list stops, int64_t from_ns, int64_t to_ns)
{
    return paused_until(stops, to_ns) - paused_until(stops, from_ns);
}

/* Some worst window starts with a pause, or else is the last one of the period. */
double pauses_utilisation(struct stop_list stops, int64_t from_ns, int64_t to_ns, int64_t window_ns)
{
    if (to_ns - from_ns < window_ns)
        return NAN;
    const struct stop *all = stops.rows;
    int64_t worst_ns = pauses_between(stops, to_ns - window_ns, to_ns);

    for (size_t i = 0, begun = 0; i < stops.count && all[i].start_ns < to_ns - window_ns; i++) {
        int64_t end_ns = all[i].start_ns + window_ns;
        while (begun < stops.count && all[begun].start_ns <= end_ns)
            begun++;
        int64_t paused_ns = paused_in_first(stops, begun, end_ns) - all[i].paused_before_ns;
        worst_ns = MAX(worst_ns, paused_ns);
    }
    return 1 - (double)worst_ns / (double)window_ns;
}

bool pauses_generations_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "generation", .kind = COLUMN_TEXT },
        { .name = "collections", .kind = COLUMN_COUNT },
        { .name = "pauses", .kind = COLUMN_COUNT, .data_only = true },
        { .name = "total_ms", .kind = COLUMN_MS, .heading = "paused" },
        { .name = "p50_ms", .kind = COLUMN_MS, .heading = "median" },
        { .name = "p90_ms", .kind = COLUMN_MS },
        { .name = "p99_ms", .kind = COLUMN_MS },
        { .name = "max_ms", .kind = COLUMN_MS, .heading = "longest" },
        { .name = "promoted_bytes", .kind = COLUMN_BYTES, .heading = "survived" },
    };
    const struct history *history = history_of(period, error);
    int64_t counts[PAUSES_ALL + 1] = { 0 };
    struct sums promoted[PAUSES_ALL + 1] = { 0 };
    const struct pause_figures *by_group = history ? pauses_figures_of(period, error) : NULL;
    if (!by_group)
        return false;

    EACH_OWN_COLLECTION (history, collection) {
        enum pause_group group = history_group(collection);
        counts[group]++;
        counts[PAUSES_ALL]++;
        sums_take(&promoted[group], collection->promoted_bytes);
        sums_take(&promoted[PAUSES_ALL], collection->promoted_bytes);
    }
    bool is_untold = period_fact(period, FACT_PAUSES_UNTOLD) > 0;
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    for (int group = 0; group <= PAUSES_ALL; group++) {
        struct pause_figures figures = by_group[group];
        if (counts[group] || figures.count)
            TABLE_ADD(out, cell_text(history_group_name(history, group)),
                      cell_integer(counts[group]),
                      is_untold ? cell_null() : cell_integer(figures.count),
                      is_untold ? cell_null() : cell_from_ns(figures.total_ns),
                      cell_of_time(figures.p50_ns), cell_of_time(figures.p90_ns),
                      cell_of_time(figures.p99_ns), cell_of_time(figures.max_ns),
                      cell_whole(sums_total(promoted[group])));
    }
    if (out->added_count == 0)
        table_note(out, "There was no collection%s.",
                   history->collections->count ? ", other than for snapshots" : "");
    return true;
}

struct span_sum {
    const char *name;
    int64_t count, interrupted;
    double total_ns, paused_ns, worst_ns;
};

static int compare_span_sums(const void *first, const void *second)
{
    const struct span_sum *a = first, *b = second;
    int order = COMPARE_DESCENDING(a->paused_ns, b->paused_ns);
    return order ? order : g_strcmp0(a->name, b->name);
}

struct span_totalling {
    const struct period *period;
    struct stop_list stops;
    GHashTable *sums; /* of struct span_sum, by name */
};

/* Only the part of the span that lies in the period counts. */
static void add_span(const struct span_totalling *totalling, const struct program_span *span)
{
    const struct period *period = totalling->period;
    const char *name = span->name ? span->name : "";
    int64_t start_ns = MAX(span->start_ns, period->from_ns);
    int64_t end_ns = span->end_ns == UNRECORDED ? period->to_ns : MIN(span->end_ns, period->to_ns);
    if (end_ns < period->from_ns)
        return;

    double paused_ns = (double)pauses_between(totalling->stops, start_ns, end_ns);
    struct span_sum *sum = g_hash_table_lookup(totalling->sums, name);
    if (!sum) {
        sum = g_new0(struct span_sum, 1);
        sum->name = name;
        g_hash_table_insert(totalling->sums, (char *)name, sum);
    }
    sum->count++;
    sum->interrupted += paused_ns > 0;
    sum->total_ns += (double)end_ns - (double)start_ns;
    sum->paused_ns += paused_ns;
    sum->worst_ns = MAX(sum->worst_ns, paused_ns);
}

static bool add_spans(const struct program_span *spans, size_t count, void *totalling)
{
    for (size_t i = 0; i < count; i++)
        add_span(totalling, &spans[i]);
    return true;
}

bool pauses_spans_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "span", .kind = COLUMN_TEXT },
        { .name = "count", .kind = COLUMN_COUNT },
        { .name = "interrupted", .kind = COLUMN_COUNT },
        { .name = "total_ms", .kind = COLUMN_MS, .heading = "time" },
        { .name = "pause_ms", .kind = COLUMN_MS, .heading = "paused" },
        { .name = "pause_share", .kind = COLUMN_SHARE, .heading = "share" },
        { .name = "max_pause_ms", .kind = COLUMN_MS, .heading = "most in one" },
    };
    g_autoptr(GHashTable) sums = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    const struct history *history = history_of(period, error);
    struct period from_start = *period;

    from_start.from_ns = INT64_MIN;
    if (!history ||
        !visit_program_spans(&from_start, add_spans,
                             &(struct span_totalling){ period, history->stops, sums }, error))
        return false;
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    table_set_total(out, g_hash_table_size(sums));
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_values(sums), compare_span_sums);
    for (GList *item = sorted; item; item = item->next) {
        const struct span_sum *sum = item->data;
        if (!TABLE_ADD(out, cell_text(sum->name), cell_integer(sum->count),
                       cell_integer(sum->interrupted), cell_real(sum->total_ns / 1e6),
                       cell_real(sum->paused_ns / 1e6), cell_real(sum->paused_ns / sum->total_ns),
                       cell_real(sum->worst_ns / 1e6)))
            break;
    }
    return true;
}
