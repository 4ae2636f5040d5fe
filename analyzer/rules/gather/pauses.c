#include "analyzer/analysis/timeline/pauses.h"
#include "analyzer/base/order.h"
#include "analyzer/model/timeline/kernel.h"
#include "analyzer/rules/gather/gather.h"

#define OWN_PAUSES \
    " FROM pauses WHERE" AT_TIME("start_ns") "AND reason IS NOT '" PAUSE_FOR_SNAPSHOT "' "
#define KIND_NAME "ifnull(kind || ' ', '') || ifnull('gen' || generation || ' ', '')"

/* Idle hours must not hide a busy stretch, and one bad second is no verdict on a long run. */
static void gather_shares(struct gatherer *gatherer)
{
    struct pause_evidence *pauses = &gatherer->evidence->pauses;
    const struct period *period = &gatherer->period;
    g_autoptr(GArray) stops = gatherer->error ? NULL : pauses_load(period, &gatherer->error);
    if (!stops)
        return;

    struct pause_figures all = pauses_figures(stops, PAUSES_ALL);
    int64_t elapsed_ns = period->to_ns - period->from_ns;
    int64_t window_ns = MIN(elapsed_ns, MAX(10 * (int64_t)SECOND, elapsed_ns / 10));
    pauses->count = (double)all.count;
    pauses->total_ns = (double)all.total_ns;
    pauses->longest_ns = (double)all.max_ns;
    pauses->p99_ns = (double)all.p99_ns;
    pauses->busiest_window_ns = (double)window_ns;
    pauses->busiest_share =
        window_ns > 0 ? 1 - pauses_utilisation(stops, period->from_ns, period->to_ns, window_ns)
                      : 0;
    for (guint i = 0; i < stops->len; i++) {
        struct stop stop = g_array_index(stops, struct stop, i);
        double ns = (double)stop.end_ns - (double)stop.start_ns;
        pauses->over_limit_count += ns > LONG_PAUSE_NS;
        pauses->over_limit_ns += ns > LONG_PAUSE_NS ? ns : 0;
    }
}

static void gather_longest(struct gatherer *gatherer)
{
    struct pause_evidence *pauses = &gatherer->evidence->pauses;
    double number;

    ASK_CULPRIT(gatherer,
                "SELECT " KIND_NAME " || 'collections', total(pause_ns)" OWN_COLLECTIONS
                "GROUP BY kind, generation ORDER BY 2 DESC",
                &pauses->costliest_kind);
    if (!pauses->over_limit_count)
        return;
    ASK_NAMED(gatherer,
              "SELECT " KIND_NAME
              " || 'collection ' || number || ifnull(' (' || reason || ')', ''),"
              " number FROM collections WHERE process = ?1"
              " AND number = (SELECT collection" OWN_PAUSES "ORDER BY duration_ns DESC LIMIT 1)",
              &pauses->longest_collection, &number);
    if (isnan(number))
        return;
    g_autofree char *phases = g_strdup_printf(
        "SELECT phase FROM (SELECT phase, duration_ns FROM phases WHERE process = ?1"
        "  AND collection = %1$.0f AND phase <> 'background-mark' UNION ALL"
        "  SELECT 'suspension', suspend_ns FROM collections WHERE process = ?1 AND number = %1$.0f"
        "  AND suspend_ns > pause_ns / 2)"
        " WHERE duration_ns NOT NULL ORDER BY duration_ns DESC",
        number);
    ASK_NAMED(gatherer, phases, &pauses->longest_phase, NULL);
}

static void gather_suspensions(struct gatherer *gatherer)
{
    struct pause_evidence *pauses = &gatherer->evidence->pauses;
    g_autofree char *totals =
        g_strdup_printf("SELECT max(suspend_ns), total(suspend_ns > %1$.0f),"
                        " total(suspend_ns * (suspend_ns > %1$.0f))" OWN_PAUSES,
                        SLOW_SUSPENSION_NS);
    g_autofree char *threads = g_strdup_printf(
        "SELECT 'thread ' || last_thread, count(*)" OWN_PAUSES
        "AND suspend_ns > %.0f GROUP BY last_thread ORDER BY total(suspend_ns) DESC",
        SLOW_SUSPENSION_NS);

    ASK(gatherer, totals, &pauses->longest_suspension_ns, &pauses->slow_suspensions,
        &pauses->slow_suspension_ns);
    if (pauses->slow_suspensions > 0)
        ASK_CULPRIT(gatherer, threads, &pauses->last_thread);
}

struct effort {
    double number, ns, work_bytes;
};

static int compare_doubles(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return COMPARE_ASCENDING(a, b);
}

static double median(const GArray *efforts, bool per_byte)
{
    g_autofree double *values = g_new(double, efforts->len);
    for (guint i = 0; i < efforts->len; i++) {
        struct effort effort = g_array_index(efforts, struct effort, i);
        values[i] = per_byte ? effort.ns / fmax(effort.work_bytes, 1) : effort.ns;
    }
    qsort(values, efforts->len, sizeof *values, compare_doubles);
    return values[efforts->len / 2];
}

/* Among collections of one generation, each should take the usual time, or more by its work. */
static void find_stalls(struct gatherer *gatherer, const GArray *efforts)
{
    struct pause_evidence *pauses = &gatherer->evidence->pauses;
    if (efforts->len < 5)
        return;
    double usual_ns = median(efforts, false), ns_per_byte = median(efforts, true);

    pauses->compared += efforts->len;
    for (guint i = 0; i < efforts->len; i++) {
        struct effort effort = g_array_index(efforts, struct effort, i);
        double expected_ns = fmax(usual_ns, ns_per_byte * effort.work_bytes);
        double excess_ns = effort.ns - expected_ns;
        if (effort.ns < STALL_FACTOR * expected_ns || excess_ns < STALL_NS)
            continue;
        pauses->stalls++;
        pauses->stalled_ns += excess_ns;
        if (excess_ns > pauses->worst_stall.amount)
            pauses->worst_stall =
                (struct culprit){ gather_name(gatherer, "collection %.0f", effort.number),
                                  excess_ns };
    }
}

static void gather_stalls(struct gatherer *gatherer)
{
    g_autoptr(sqlite3_stmt) query = gather_query(
        gatherer, "SELECT generation, number, pause_ns - ifnull(suspend_ns, 0), promoted_bytes"
                  " + ifnull(moved_bytes, 0) + 16.0 * ifnull(card_slots, 0)"
                  " + 64.0 * ifnull(finalizers_queued, 0)" OWN_COLLECTIONS
                  "AND kind IS NOT 'background' AND pause_ns NOT NULL AND promoted_bytes NOT NULL");
    GArray *efforts[GEN2 + 1];

    for (int generation = GEN0; generation <= GEN2; generation++)
        efforts[generation] = g_array_new(false, false, sizeof(struct effort));
    while (gather_next(gatherer, query)) {
        struct effort effort = { gather_column(query, 1), gather_column(query, 2),
                                 gather_column(query, 3) };
        g_array_append_val(efforts[CLAMP(sqlite3_column_int(query, 0), GEN0, GEN2)], effort);
    }
    for (int generation = GEN0; generation <= GEN2; generation++) {
        find_stalls(gatherer, efforts[generation]);
        g_array_unref(efforts[generation]);
    }
}

void gather_pauses(struct gatherer *gatherer)
{
    struct pause_evidence *pauses = &gatherer->evidence->pauses;

    gather_shares(gatherer);
    gather_longest(gatherer);
    gather_suspensions(gatherer);
    gather_stalls(gatherer);
    /* Waiting for other threads to stop is blocked time too, and has a rule of its own. */
    if (period_has(&gatherer->period, CAPABILITY_KERNEL))
        ASK(gatherer,
            "SELECT total(duration_ns), total(runqueue_ns),"
            " total(max(blocked_ns - ifnull(suspend_ns, 0), 0)), total(page_faults)"
            " FROM (SELECT *" OWN_PAUSES ") JOIN kernel_pauses USING (process, start_ns)",
            &pauses->watched_ns, &pauses->runqueue_ns, &pauses->blocked_ns, &pauses->page_faults);
    ASK(gatherer,
        "SELECT max(throttled_ns) - min(throttled_ns) FROM memory WHERE" AT_TIME("time_ns"),
        &pauses->throttled_ns);
}
