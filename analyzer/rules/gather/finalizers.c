/* Which types were left to their finalizers, and whether the finalizers kept up. Finalizers are
 * counted over the whole recording, whatever the period. */
#include "analyzer/rules/gather/gather.h"

#define SLOW_FINALIZER_NS (10 * MS) /* on average */
#define LEAST_BACKLOGS 5

static const char *name_of(struct gatherer *gatherer, const struct finalizer_totals *totals)
{
    return type_name_in(period_type_names(&gatherer->period, &gatherer->error), totals->type);
}

static int64_t finalized_of(const struct finalizer_totals *totals)
{
    return MAX(MAX(totals->counts.queued, totals->counts.run), 0);
}

static bool is_often_forgotten(const struct finalizer_totals *totals)
{
    return finalized_of(totals) >= LEAST_FINALIZED &&
           9.0 * (double)finalized_of(totals) > (double)MAX(totals->counts.suppressed, 0);
}

static bool is_worse(const struct finalizer_totals *one, const struct finalizer_totals *other)
{
    return is_often_forgotten(one) != is_often_forgotten(other)
               ? is_often_forgotten(one)
               : finalized_of(one) > finalized_of(other);
}

/* Those that a bounded recording has dropped count too, as they do in the finalizers' totals. */
static double count_all_collections(struct gatherer *gatherer)
{
    struct period all = period_of_process(gatherer->period.store, gatherer->period.process);
    int64_t count = 0;

    if (gatherer->period.whole)
        return (double)gatherer->history->collections->count;
    if (period_fact(&all, FACT_KEPT_FROM) == UNRECORDED)
        return count_collections(&all, &count, &gatherer->error) ? (double)count : NAN;
    const struct collection_list *last = read_last_collection(&all, &gatherer->error);
    return last && last->count ? (double)last->rows->number : NAN;
}

/* Where suppressions are not told, every run counts as a forgotten one. */
static void gather_forgotten(struct gatherer *gatherer, const struct finalizer_totals_list *types)
{
    struct finalizer_evidence *finalizers = &gatherer->evidence->finalizers;
    const char *const *runtimes_own = gatherer->evidence->runtime->names.own_finalizable;
    const struct finalizer_totals *worst = NULL;

    for (EACH_ROW(type, types)) {
        if ((!worst || is_worse(type, worst)) &&
            !names_match(runtimes_own, name_of(gatherer, type)))
            worst = type;
    }
    finalizers->collections = count_all_collections(gatherer);
    finalizers->finalized = finalizers->suppressed = 0;
    if (worst) {
        finalizers->forgotten_type = name_of(gatherer, worst);
        finalizers->finalized = (double)finalized_of(worst);
        finalizers->suppressed = (double)MAX(worst->counts.suppressed, 0);
        finalizers->finalized_bytes = figure_of(worst->counts.queued_bytes);
        finalizers->run_ns = figure_of(worst->counts.run_ns);
    }
    if (!period_has(&gatherer->period, CAPABILITY_SUPPRESSIONS))
        finalizers->suppressed = NAN;
}

/* Those that wait are only the victims. The culprit is a finalizer that takes most of the time, or
 * else one that began and never returned, or the only one that there is. */
static void gather_blocker(struct gatherer *gatherer, const struct finalizer_totals_list *types)
{
    struct finalizer_evidence *finalizers = &gatherer->evidence->finalizers;
    double elapsed_ns = (double)(gatherer->period.to_ns - gatherer->period.from_ns);
    struct sums all_ns = { 0 }, all_queued = { 0 };
    const struct finalizer_totals *blocker = NULL;

    for (EACH_ROW(type, types)) {
        sums_take(&all_ns, type->counts.run_ns);
        sums_take(&all_queued, type->counts.queued);
    }
    for (EACH_ROW(type, types)) {
        const struct finalizer_counts *counts = &type->counts;
        double run_ns = (double)counts->run_ns;
        bool is_slow =
            run_ns > all_ns.total / 2 &&
            (run_ns > elapsed_ns / 4 || run_ns > SLOW_FINALIZER_NS * (double)MAX(counts->run, 1));
        bool is_stuck = counts->run == 1 && counts->run_ns == UNRECORDED;
        bool is_alone = counts->queued > 0 && (double)counts->queued == all_queued.total;
        if (is_slow || (!blocker && (is_stuck || is_alone)))
            blocker = type;
    }
    finalizers->blocking_type = blocker ? name_of(gatherer, blocker) : NULL;
    finalizers->blocking_ns = blocker ? figure_of(blocker->counts.run_ns) : NAN;
}

/* The backlog is what a collection found still waiting from earlier ones. */
static void gather_backlog(struct gatherer *gatherer, const struct finalizer_totals_list *types)
{
    struct finalizer_evidence *finalizers = &gatherer->evidence->finalizers;
    const struct collection_list *all = gatherer->history->collections;
    struct sums backlogs = { 0 }, queued = { 0 }, queued_bytes = { 0 };
    double latest = NAN, earliest = NAN, wanted = (double)MAX(LEAST_BACKLOGS, all->count / 2);

    for (size_t i = all->count; i-- > 0 && backlogs.count < wanted;) {
        const struct collection *gc = &all->rows[i];
        if (gc->finalizers_pending == UNRECORDED)
            continue;
        earliest = (double)MAX((int64_t)gc->finalizers_pending - MAX(gc->finalizers_queued, 0), 0);
        latest = backlogs.count > 0 ? latest : earliest;
        sums_add(&backlogs, earliest);
    }
    for (EACH_ROW(type, types)) {
        sums_take(&queued, type->counts.queued);
        sums_take(&queued_bytes, type->counts.queued_bytes);
    }
    bool has_enough = backlogs.count >= LEAST_BACKLOGS;
    finalizers->backlog = has_enough ? latest : NAN;
    finalizers->earlier_backlog = has_enough ? earliest : NAN;
    finalizers->least_recent_backlog = has_enough ? backlogs.least : NAN;
    finalizers->backlog_bytes =
        queued.total > 0 ? finalizers->backlog * queued_bytes.total / queued.total : NAN;
    if (finalizers->backlog > 0)
        gather_blocker(gatherer, types);
}

void gather_finalizers(struct gatherer *gatherer)
{
    const struct finalizer_totals_list *types =
        read_finalizer_totals(&gatherer->period, &gatherer->error);

    gather_backlog(gatherer, types);
    if (period_has(&gatherer->period, CAPABILITY_FINALIZERS))
        gather_forgotten(gatherer, types);
}
