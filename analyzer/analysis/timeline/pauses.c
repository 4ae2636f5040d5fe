#include "analyzer/analysis/timeline/pauses.h"

#include <math.h>

#include "analyzer/base/order.h"
#include "analyzer/base/rank.h"
#include "analyzer/store/query.h"

static int64_t percentile(const int64_t *values, int64_t count, int percent)
{
    return count ? rank_select(values, count, (count * percent + 99) / 100 - 1) : UNRECORDED;
}

struct pause_figures pauses_figures(const GArray *stops, enum pause_group group)
{
    g_autofree int64_t *durations = g_new(int64_t, stops->len + 1);
    int64_t count = 0, total_ns = 0, max_ns = UNRECORDED;

    for (guint i = 0; i < stops->len; i++) {
        const struct stop *stop = &g_array_index(stops, struct stop, i);
        if (group != PAUSES_ALL && stop->group != group)
            continue;
        total_ns += durations[count++] = stop->end_ns - stop->start_ns;
        max_ns = MAX(max_ns, stop->end_ns - stop->start_ns);
    }
    return (struct pause_figures){ count,
                                   total_ns,
                                   percentile(durations, count, 50),
                                   percentile(durations, count, 90),
                                   percentile(durations, count, 99),
                                   max_ns };
}

/* `begun` stops start no later than that time. */
static int64_t paused_in_first(const GArray *stops, guint begun, int64_t time_ns)
{
    if (begun == 0)
        return 0;
    const struct stop *stop = &g_array_index(stops, struct stop, begun - 1);
    return stop->paused_before_ns + MIN(time_ns, stop->end_ns) - stop->start_ns;
}

static int64_t paused_until(const GArray *stops, int64_t time_ns)
{
    guint begun =
        LOWER_BOUND(at, 0, stops->len, g_array_index(stops, struct stop, at).start_ns <= time_ns);
    return paused_in_first(stops, begun, time_ns);
}

int64_t pauses_between(const GArray *stops, int64_t from_ns, int64_t to_ns)
{
    return paused_until(stops, to_ns) - paused_until(stops, from_ns);
}

/* Some worst window starts with a pause, or else is the last one of the period. */
double pauses_utilisation(const GArray *stops, int64_t from_ns, int64_t to_ns, int64_t window_ns)
{
    if (to_ns - from_ns < window_ns)
        return NAN;
    const struct stop *all = (const struct stop *)stops->data;
    int64_t worst_ns = pauses_between(stops, to_ns - window_ns, to_ns);

    for (guint i = 0, begun = 0; i < stops->len && all[i].start_ns < to_ns - window_ns; i++) {
        int64_t end_ns = all[i].start_ns + window_ns;
        while (begun < stops->len && all[begun].start_ns <= end_ns)
            begun++;
        int64_t paused_ns = paused_in_first(stops, begun, end_ns) - all[i].paused_before_ns;
        worst_ns = MAX(worst_ns, paused_ns);
    }
    return 1 - (double)worst_ns / (double)window_ns;
}

static struct cell cell_of_duration(int64_t ns)
{
    return ns == UNRECORDED ? cell_null() : cell_from_ns(ns);
}

bool pauses_generations_table(const struct period *period, struct table *out, GError **error)
{
    static const char *const names[] = { "gen0", "gen1", "gen2", "background", "other", "all" };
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
    if (!history)
        return false;

    EACH_OWN_COLLECTION (history, past) {
        enum pause_group group = history_group(past);
        counts[group]++;
        counts[PAUSES_ALL]++;
        sums_add(&promoted[group], past->promoted_bytes);
        sums_add(&promoted[PAUSES_ALL], past->promoted_bytes);
    }
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    for (int group = 0; group <= PAUSES_ALL; group++) {
        struct pause_figures figures = pauses_figures(history->stops, group);
        if (counts[group] || figures.count)
            TABLE_ADD(out, cell_text(names[group]), cell_integer(counts[group]),
                      cell_integer(figures.count), cell_from_ns(figures.total_ns),
                      cell_of_duration(figures.p50_ns), cell_of_duration(figures.p90_ns),
                      cell_of_duration(figures.p99_ns), cell_of_duration(figures.max_ns),
                      cell_whole(sums_total(promoted[group])));
    }
    if (out->added_count == 0)
        table_note(out, "There was no collection%s.",
                   history->collections->len ? ", other than for snapshots" : "");
    return true;
}

struct span_sum {
    char *name;
    int64_t count, interrupted;
    double total_ns, paused_ns, worst_ns;
};

static void free_span_sum(void *sum)
{
    g_free(((struct span_sum *)sum)->name);
    g_free(sum);
}

static int compare_span_sums(const void *first, const void *second)
{
    const struct span_sum *a = first, *b = second;
    int order = COMPARE_DESCENDING(a->paused_ns, b->paused_ns);
    return order ? order : g_strcmp0(a->name, b->name);
}

static void add_span(GHashTable *sums, const GArray *stops, sqlite3_stmt *span)
{
    const char *name = (const char *)sqlite3_column_text(span, 0);
    int64_t start_ns = sqlite3_column_int64(span, 1), end_ns = sqlite3_column_int64(span, 2);
    double paused_ns = (double)pauses_between(stops, start_ns, end_ns);
    struct span_sum *sum = g_hash_table_lookup(sums, name);

    if (!sum) {
        sum = g_new0(struct span_sum, 1);
        sum->name = g_strdup(name);
        g_hash_table_insert(sums, sum->name, sum);
    }
    sum->count++;
    sum->interrupted += paused_ns > 0;
    sum->total_ns += (double)end_ns - (double)start_ns;
    sum->paused_ns += paused_ns;
    sum->worst_ns = MAX(sum->worst_ns, paused_ns);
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
    g_autoptr(GHashTable) sums =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_span_sum);
    const struct history *history = NULL;
    g_autoptr(sqlite3_stmt) query =
        store_prepare(period->store,
                      "SELECT ifnull(name, ''), max(start_ns, ?2), min(ifnull(end_ns, ?3), ?3)"
                      " FROM spans WHERE process = ?1 AND start_ns <= ?3"
                      " AND ifnull(end_ns, ?3) >= ?2",
                      PERIOD_PARAMS(period), error);
    bool ok = query;

    while (ok && store_next(period->store, query, &ok, error)) {
        if (!history && !(history = history_of(period, error)))
            return false;
        add_span(sums, history->stops, query);
    }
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
    return ok;
}
