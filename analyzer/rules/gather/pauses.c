#include "analyzer/analysis/timeline/pauses.h"
#include "analyzer/analysis/timeline/history_groups.h"
#include "analyzer/analysis/timeline/memory_totals.h"
#include "analyzer/base/rank.h"
#include "analyzer/rules/gather/gather.h"

static double busiest_share(const struct period *period, struct stop_list stops, int64_t window_ns)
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
    struct stop_list stops = gatherer->history->stops;

    const struct pause_figures *by_group = pauses_figures_of(period, &gatherer->error);
    if (!by_group)
        return;

    struct pause_figures all = by_group[PAUSES_ALL];
    int64_t elapsed_ns = period->to_ns - period->from_ns;
    int64_t window_ns = MIN(elapsed_ns, MAX(10 * (int64_t)SECOND, elapsed_ns / 10));
    pauses->count = (double)all.count;
    pauses->total_ns = (double)all.total_ns;
    pauses->longest_ns = (double)all.max_ns;
    pauses->p99_ns = (double)all.p99_ns;
    pauses->busiest_window_ns = (double)window_ns;
    pauses->busiest_share = busiest_share(period, stops, window_ns);
    g_autoptr(GArray) full_stops = blocking_full_stops(gatherer->history);
    pauses->busiest_full_share = busiest_share(
        period, (struct stop_list){ (const void *)full_stops->data, full_stops->len }, window_ns);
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
    const char *name =
        group < PAUSES_BACKGROUND ? history_group_name(gatherer->history, group) : NULL;

    /* A process that declares no spaces is described in the terms of its runtime. */
    if (name && gatherer->history->spaces.count == 0) {
        const struct space_description *space =
            runtime_space(gatherer->evidence->runtime, roles[group]);
        name = space ? space->name : NULL;
    }
    return name ? gather_name(gatherer, "%s %s ", kind ? kind : "blocking", name)
           : group == PAUSES_BACKGROUND ? "background "
                                        : "";
}

/* The groups and their times are those of `gcscope pauses`. */
static void gather_costliest_kind(struct gatherer *gatherer)
{
    const struct pause_figures *by_group = pauses_figures_of(&gatherer->period, &gatherer->error);
    double totals_ns[PAUSES_ALL] = { 0 };
    enum pause_group worst = 0;

    for (enum pause_group group = 0; by_group && group < PAUSES_ALL; group++)
        totals_ns[group] = (double)by_group[group].total_ns;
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
    const struct collection *longest = NULL;

    EACH_STOP (gatherer->history, stop) {
        if (longest || (double)(stop->end_ns - stop->start_ns) != pauses->longest_ns)
            continue;
        longest = history_find(gatherer->history, stop->collection);
        pauses->longest_was_suspension = (double)stop->suspend_ns > pauses->longest_ns / 2;
    }
    if (!longest || !pauses->over_limit_count)
        return;

    double number = (double)longest->number;
    const char *kind =
        describe_group(gatherer, history_group(longest), collection_kind_names[longest->kind]);
    pauses->longest_was_full = history_group(longest) == (enum pause_group)GEN2;
    pauses->longest_was_induced = longest->cause == CAUSE_INDUCED;
    const char *reason = collection_reason_shown(longest);
    pauses->longest_collection =
        reason ? gather_name(gatherer, "%scollection %.0f (%s)", kind, number, reason)
               : gather_name(gatherer, "%scollection %.0f", kind, number);

    struct period own = period_of_collections(&gatherer->period, longest->number, longest->number);
    const struct phase_list *phases = read_phases(&own, &gatherer->error);
    double most_ns = pauses->longest_ns / 2;
    for (EACH_ROW(phase, phases)) {
        if (!phase->concurrent && (double)phase->duration_ns > most_ns) {
            most_ns = (double)phase->duration_ns;
            pauses->longest_phase = phase->name;
        }
    }
}

static void gather_suspensions(struct gatherer *gatherer)
{
    struct pause_evidence *pauses = &gatherer->evidence->pauses;
    struct sums all = { 0 }, slow = { 0 };

    EACH_STOP (gatherer->history, stop) {
        sums_take(&all, stop->suspend_ns);
        sums_take(&slow,
                  (double)stop->suspend_ns > SLOW_SUSPENSION_NS ? stop->suspend_ns : UNRECORDED);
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

#define LEAST_COMPARED 5

struct effort {
    double number, ns, work_bytes;
};

static double median(const struct effort *efforts, size_t count, bool per_byte)
{
    g_autofree double *values = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        struct effort effort = efforts[i];
        values[i] = per_byte ? effort.ns / fmax(effort.work_bytes, 1) : effort.ns;
    }
    return rank_median(values, count);
}

/* Among collections of one generation, each should take the usual time, or more by its work. */
static void find_stalls(struct gatherer *gatherer, const struct effort *efforts, size_t count)
{
    struct pause_evidence *pauses = &gatherer->evidence->pauses;
    double usual_ns = median(efforts, count, false), ns_per_byte = median(efforts, count, true);

    for (size_t i = 0; i < count; i++) {
        struct effort effort = efforts[i];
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

static bool is_comparable(const struct collection *gc)
{
    return gc->pause_ns != UNRECORDED && gc->promoted_bytes != UNRECORDED;
}

static struct effort effort_of(const struct collection *gc)
{
    return (struct effort){
        .number = (double)gc->number,
        .ns = (double)(gc->pause_ns - MAX(gc->suspend_ns, 0)),
        .work_bytes = (double)(gc->promoted_bytes + MAX(gc->moved_bytes, 0)) +
                      16.0 * (double)MAX(gc->card_slots, 0) + 64.0 * MAX(gc->finalizers_queued, 0),
    };
}

/* Only a pause of STALL_NS or more can be a stall, so most runs need no medians. */
static void gather_stalls(struct gatherer *gatherer)
{
    size_t counts[PAUSES_ALL] = { 0 };
    bool has_long[PAUSES_ALL] = { false };

    EACH_OWN_COLLECTION (gatherer->history, gc) {
        counts[history_group(gc)] += is_comparable(gc);
        has_long[history_group(gc)] |= (double)gc->pause_ns >= STALL_NS;
    }
    for (enum pause_group generation = 0; generation < PAUSES_BACKGROUND; generation++) {
        if (counts[generation] < LEAST_COMPARED)
            continue;
        gatherer->evidence->pauses.compared += (double)counts[generation];
        if (!has_long[generation])
            continue;
        g_autofree struct effort *efforts = g_new(struct effort, counts[generation]);
        size_t count = 0;
        EACH_OWN_COLLECTION (gatherer->history, gc) {
            if (history_group(gc) == generation && is_comparable(gc))
                efforts[count++] = effort_of(gc);
        }
        find_stalls(gatherer, efforts, count);
    }
}

static void gather_kernel(struct gatherer *gatherer)
{
    struct pause_evidence *pauses = &gatherer->evidence->pauses;
    struct kernel_totals totals;

    if (!kernel_totals_of(&gatherer->period, &totals, &gatherer->error))
        return;
    pauses->watched_ns = totals.watched_ns.total;
    pauses->runqueue_ns = totals.runqueue_ns.total;
    /* Waiting for other threads to stop is blocked time too, and has a rule of its own. */
    pauses->blocked_ns = totals.blocked_after_suspension_ns;
    pauses->page_faults = totals.page_faults.total;
}

void gather_pauses(struct gatherer *gatherer)
{
    struct memory_totals memory;

    gather_shares(gatherer);
    gather_costliest_kind(gatherer);
    gather_longest(gatherer);
    gather_suspensions(gatherer);
    gather_stalls(gatherer);
    if (period_has(&gatherer->period, CAPABILITY_KERNEL))
        gather_kernel(gatherer);
    if (memory_totals_of(&gatherer->period, &memory, &gatherer->error))
        gatherer->evidence->pauses.throttled_ns = memory.throttled_ns;
}
