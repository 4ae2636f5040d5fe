#include "analyzer/analysis/timeline/pauses.h"
#include "analyzer/analysis/timeline/history_groups.h"
#include "analyzer/base/rank.h"
#include "analyzer/model/timeline/kernel.h"
#include "analyzer/rules/gather/gather.h"

static double busiest_share(const struct period *period, const GArray *stops, int64_t window_ns)
{
    return window_ns > 0 ? 1 - pauses_utilisation(stops, period->from_ns, period->to_ns, window_ns)
                         : 0;
}

static GArray *blocking_full_stops(const struct history *history)
{
    GArray *stops = g_array_sized_new(false, false, sizeof(struct stop), 1);
    int64_t paused_ns = 0;

    EACH_STOP (history, stop) {
        if (stop->group != (enum pause_group)GEN2)
            continue;
        struct stop copy = *stop;
        copy.paused_before_ns = paused_ns;
        paused_ns += stop->end_ns - stop->start_ns;
        g_array_append_val(stops, copy);
    }
    return stops;
}

/* Idle hours must not hide a busy stretch, and one bad second is no verdict on a long run. */
static void gather_shares(struct gatherer *gatherer)
{
    struct pause_evidence *pauses = &gatherer->evidence->pauses;
    const struct period *period = &gatherer->period;
    const GArray *stops = gatherer->history->stops;

    struct pause_figures all = pauses_figures(stops, PAUSES_ALL);
    int64_t elapsed_ns = period->to_ns - period->from_ns;
    int64_t window_ns = MIN(elapsed_ns, MAX(10 * (int64_t)SECOND, elapsed_ns / 10));
    pauses->count = (double)all.count;
    pauses->total_ns = (double)all.total_ns;
    pauses->longest_ns = (double)all.max_ns;
    pauses->p99_ns = (double)all.p99_ns;
    pauses->busiest_window_ns = (double)window_ns;
    pauses->busiest_share = busiest_share(period, stops, window_ns);
    g_autoptr(GArray) full_stops = blocking_full_stops(gatherer->history);
    pauses->busiest_full_share = busiest_share(period, full_stops, window_ns);
    EACH_STOP (gatherer->history, stop) {
        double ns = (double)(stop->end_ns - stop->start_ns);
        pauses->over_limit_count += ns > LONG_PAUSE_NS;
        pauses->over_limit_ns += ns > LONG_PAUSE_NS ? ns : 0;
    }
}

/* As "blocking gen2 ". It is empty if the source does not tell the generation. */
static const char *describe_group(struct gatherer *gatherer, enum pause_group group,
                                  const char *kind)
{
    static const enum space_role roles[] = { SPACE_ROLE_YOUNG, SPACE_ROLE_AGING, SPACE_ROLE_OLD };
    const struct space_description *space =
        group < PAUSES_BACKGROUND ? runtime_space(gatherer->evidence->runtime, roles[group]) : NULL;

    return space ? gather_name(gatherer, "%s %s ", kind ? kind : "blocking", space->name)
           : group == PAUSES_BACKGROUND ? "background "
                                        : "";
}

/* The groups and their times are those of `gcscope pauses`. */
static void gather_costliest_kind(struct gatherer *gatherer)
{
    double totals_ns[PAUSES_ALL] = { 0 };
    enum pause_group worst = 0;

    EACH_STOP (gatherer->history, stop)
        totals_ns[stop->group] += (double)(stop->end_ns - stop->start_ns);
    for (enum pause_group group = 0; group < PAUSES_ALL; group++)
        worst = totals_ns[group] > totals_ns[worst] ? group : worst;
    const char *kind = describe_group(gatherer, worst, NULL);
    if (totals_ns[worst] > 0 && *kind)
        gatherer->evidence->pauses.costliest_kind =
            (struct culprit){ gather_name(gatherer, "%scollections", kind), totals_ns[worst] };
}

static void gather_longest(struct gatherer *gatherer)
{
    struct pause_evidence *pauses = &gatherer->evidence->pauses;
    const struct past_collection *longest = NULL;

    EACH_STOP (gatherer->history, stop) {
        if (longest || (double)(stop->end_ns - stop->start_ns) != pauses->longest_ns)
            continue;
        longest = history_find(gatherer->history, stop->collection);
        pauses->longest_was_suspension = stop->suspend_ns > pauses->longest_ns / 2;
    }
    if (!longest || !pauses->over_limit_count)
        return;

    double number = longest->number;
    const char *kind = describe_group(gatherer, history_group(longest), longest->kind);
    pauses->longest_was_full = history_group(longest) == (enum pause_group)GEN2;
    pauses->longest_was_induced = longest->induced;
    pauses->longest_collection =
        longest->reason
            ? gather_name(gatherer, "%scollection %.0f (%s)", kind, number, longest->reason)
            : gather_name(gatherer, "%scollection %.0f", kind, number);
    g_autofree char *phases = g_strdup_printf(
        "SELECT phase FROM phases WHERE process = ?1 AND collection = %.0f"
        " AND phase <> 'background-mark' AND duration_ns > %.0f ORDER BY duration_ns DESC",
        number, pauses->longest_ns / 2);
    ASK_NAMED(gatherer, phases, &pauses->longest_phase, NULL);
}

static void gather_suspensions(struct gatherer *gatherer)
{
    struct pause_evidence *pauses = &gatherer->evidence->pauses;
    struct sums all = { 0 }, slow = { 0 };

    EACH_STOP (gatherer->history, stop) {
        sums_add(&all, stop->suspend_ns);
        sums_add(&slow, stop->suspend_ns > SLOW_SUSPENSION_NS ? stop->suspend_ns : NAN);
    }
    pauses->longest_suspension_ns = sums_greatest(all);
    pauses->slow_suspensions = slow.count;
    pauses->slow_suspension_ns = slow.total;

    g_autoptr(GArray) threads = history_last_threads(gatherer->history, SLOW_SUSPENSION_NS);
    const struct group_totals *worst = (void *)threads->data;
    if (threads->len > 0)
        pauses->last_thread =
            (struct culprit){ gather_name(gatherer, "thread %.0f", worst->number), worst->count };
}

struct effort {
    double number, ns, work_bytes;
};

static double median(const GArray *efforts, bool per_byte)
{
    g_autofree double *values = g_new(double, efforts->len);
    for (guint i = 0; i < efforts->len; i++) {
        struct effort effort = g_array_index(efforts, struct effort, i);
        values[i] = per_byte ? effort.ns / fmax(effort.work_bytes, 1) : effort.ns;
    }
    return rank_median(values, efforts->len);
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
    g_autoptr(GArray) efforts = g_array_new(false, false, sizeof(struct effort));

    for (enum pause_group generation = 0; generation < PAUSES_BACKGROUND; generation++) {
        g_array_set_size(efforts, 0);
        EACH_OWN_COLLECTION (gatherer->history, past) {
            if (history_group(past) != generation || isnan(past->pause_ns + past->promoted_bytes))
                continue;
            struct effort effort = { past->number, past->pause_ns - fmax(past->suspend_ns, 0),
                                     past->promoted_bytes + fmaxf(past->moved_bytes, 0) +
                                         16.0 * fmaxf(past->card_slots, 0) +
                                         64.0 * fmaxf(past->finalizers_queued, 0) };
            g_array_append_val(efforts, effort);
        }
        find_stalls(gatherer, efforts);
    }
}

void gather_pauses(struct gatherer *gatherer)
{
    struct pause_evidence *pauses = &gatherer->evidence->pauses;

    gather_shares(gatherer);
    gather_costliest_kind(gatherer);
    gather_longest(gatherer);
    gather_suspensions(gatherer);
    gather_stalls(gatherer);
    /* Waiting for other threads to stop is blocked time too, and has a rule of its own. */
    if (period_has(&gatherer->period, CAPABILITY_KERNEL))
        ASK(gatherer,
            "SELECT total(duration_ns), total(runqueue_ns),"
            " total(max(blocked_ns - ifnull(suspend_ns, 0), 0)), total(page_faults)"
            " FROM pauses JOIN kernel_pauses USING (process, start_ns)"
            " WHERE" AT_TIME("start_ns") "AND reason IS NOT '" PAUSE_FOR_SNAPSHOT "'",
            &pauses->watched_ns, &pauses->runqueue_ns, &pauses->blocked_ns, &pauses->page_faults);
    ASK(gatherer,
        "SELECT max(throttled_ns) - min(throttled_ns) FROM memory WHERE" AT_TIME("time_ns"),
        &pauses->throttled_ns);
}
