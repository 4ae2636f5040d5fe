/* Why collections happened, what survived them, and what they spent their time on. */
#include "analyzer/analysis/timeline/blame.h"
#include "analyzer/base/rank.h"
#include "analyzer/rules/gather/gather.h"

#define LEAST_BACKLOGS 5

static void count_with_time(bool applies, double ns, double *count, double *total_ns)
{
    *count += applies;
    *total_ns += applies ? ns : 0;
}

static bool is_for_large_object(const char *reason)
{
    return g_strcmp0(reason, "AllocLarge") == 0 || g_strcmp0(reason, "OutOfSpaceLOH") == 0;
}

static void gather_inducers(struct gatherer *gatherer)
{
    g_autoptr(GHashTable) sites = tally_new();
    g_autoptr(sqlite3_stmt) stacks =
        gather_query(gatherer, "SELECT stack, count(*) FROM collections WHERE" OF_COLLECTION(
                                   "number") "AND " SQL_IS_INDUCED " AND NOT " IS_FOR_SNAPSHOT
                                             " GROUP BY stack");
    double count = 0;

    while (gather_next(gatherer, stacks)) {
        tally_add(sites, gather_site(gatherer, (uint32_t)sqlite3_column_int64(stacks, 0)),
                  gather_column(stacks, 1));
        count += gather_column(stacks, 1);
    }
    gatherer->evidence->collections.inducers = tally_rank(gatherer, sites, count);
}

static void gather_reasons(struct gatherer *gatherer)
{
    struct collection_evidence *all = &gatherer->evidence->collections;
    g_autoptr(GHashTable) full_reasons = tally_new();
    double with_reason = 0, without_reason = 0;

    all->count = all->induced_count = all->large_count = 0;
    EACH_OWN_COLLECTION (gatherer->history, past) {
        double ns = fmax(past->pause_ns, 0);
        bool blocking_full = past->generation == GEN2 && !past->background;
        all->count++;
        with_reason += past->reason != NULL;
        without_reason += !past->reason && !past->background;
        all->background_count += past->background;
        bool for_pressure = g_strcmp0(past->reason, "MemoryPressure") == 0;
        all->allocation_ns += past->induced || for_pressure ? 0 : ns;
        count_with_time(past->generation < GEN2, ns, &all->young_count, &all->young_ns);
        count_with_time(past->generation == GEN2, ns, &all->full_count, &all->full_ns);
        count_with_time(blocking_full, ns, &all->blocking_full_count, &all->blocking_full_ns);
        count_with_time(past->induced, ns, &all->induced_count, &all->induced_ns);
        count_with_time(is_for_large_object(past->reason), ns, &all->large_count, &all->large_ns);
        if (!blocking_full)
            continue;
        tally_add(full_reasons, past->reason, 1);
        all->blocking_full_induced_ns += past->induced ? ns : 0;
        all->blocking_full_large_ns += is_for_large_object(past->reason) ? ns : 0;
        all->blocking_full_pressure_ns += for_pressure ? ns : 0;
    }
    all->full_reason = tally_worst(gatherer, full_reasons);
    /* The kernel sees no reason for a concurrent cycle, and no large allocation. */
    if (with_reason == 0 ? all->count > 0 : without_reason > 0)
        all->induced_count = all->large_count = NAN;
    if (!gatherer->evidence->runtime->records.details)
        all->large_count = NAN;
    if (all->induced_count != 0)
        gather_inducers(gatherer);
}

/* A background collection counts what was promoted while it ran as having survived it, and so
 * finds too little dead. But whatever survived once and is no longer in the heap did die. */
static double least_died_old(const struct gatherer *gatherer, double left_young_bytes)
{
    double final_bytes = NAN;
    bool has_background = false;

    EACH_COLLECTION (gatherer->history, past) {
        final_bytes = past->after_bytes;
        has_background |= past->background;
    }
    return has_background ? left_young_bytes - final_bytes : NAN;
}

void gather_survival(struct gatherer *gatherer)
{
    struct collection_evidence *all = &gatherer->evidence->collections;
    const struct generation_totals *totals =
        history_generations(&gatherer->period, &gatherer->error);
    if (!totals)
        return;

    const struct generation_totals *gen0 = &totals[GEN0];
    all->gen0_bytes = gen0->condemned_bytes.total ? gen0->condemned_bytes.total : NAN;
    all->gen0_survived_bytes = gen0->survived_bytes.total;
    all->gen0_budget_bytes = gen0->budget_bytes.total / gen0->budget_bytes.count;
    all->died_in_gen1_bytes = totals[GEN1].died_bytes.total;
    all->died_in_gen2_bytes =
        fmax(totals[GEN2].died_bytes.total,
             least_died_old(gatherer, all->gen0_survived_bytes - all->died_in_gen1_bytes));
    all->large_bytes = totals[GEN_LARGE].condemned_bytes.total;
    all->died_large_bytes = totals[GEN_LARGE].died_bytes.total;
    all->young_survived_bytes =
        gen0->young_survived_bytes.total + totals[GEN1].young_survived_bytes.total;
    all->most_kept_bytes = NAN;
    for (int generation = GEN0; generation < GENERATION_COUNT; generation++)
        all->most_kept_bytes =
            fmax(all->most_kept_bytes, sums_greatest(totals[generation].heap_after_bytes));
    gatherer->evidence->memory.peak_gen0_bytes = sums_greatest(gen0->condemned_bytes);
}

static void gather_phases(struct gatherer *gatherer)
{
    struct collection_evidence *all = &gatherer->evidence->collections;
    GHashTable *phases =
        gatherer->error ? NULL : history_phases(&gatherer->period, &gatherer->error);
    if (!phases)
        return;

    struct phase_totals kept = history_phase(phases, "finalization");
    struct sums pause_ns = { 0 }, survived_bytes = { 0 };
    EACH_OWN_COLLECTION (gatherer->history, past) {
        sums_add(&pause_ns, past->pause_ns);
        sums_add(&survived_bytes, past->promoted_bytes);
    }
    /* What that phase keeps alive has to be moved as well, like any other survivor. */
    gatherer->evidence->finalizers.pause_ns = fmax(
        kept.ns.total, pause_ns.total * fmin(kept.bytes.total / fmax(survived_bytes.total, 1), 1));

    all->card_ns = sums_total(history_phase(phases, "cards").young_ns);
    all->card_bytes = sums_total(history_phase(phases, "cards").young_bytes);
    if (g_hash_table_size(phases) > 0 && gatherer->evidence->runtime->records.relocation)
        all->relocate_ns = history_phase(phases, "relocate").ns.total;
}

static void gather_work(struct gatherer *gatherer)
{
    struct collection_evidence *all = &gatherer->evidence->collections;
    g_autofree double *card_slots = g_new(double, gatherer->history->collections->len);
    struct sums threads = { 0 }, unused_bytes = { 0 };
    size_t young_count = 0;

    EACH_OWN_COLLECTION (gatherer->history, past) {
        all->compacting_ns += past->compacted > 0 ? fmax(past->pause_ns, 0) : 0;
        sums_add(&threads, past->allocating_threads);
        sums_add(&unused_bytes, past->unused_context_bytes);
        if (past->generation < GEN2 && !isnan(past->card_slots))
            card_slots[young_count++] = past->card_slots;
    }
    all->threads = threads.total / threads.count;
    all->unused_context_bytes = unused_bytes.total / unused_bytes.count;
    /* The median, since filling one large array is a single burst. */
    all->usual_card_slots = rank_median(card_slots, young_count);
    if (all->usual_card_slots >= MANY_CARD_SLOTS)
        all->card_field = gather_worst(gatherer, blame_fields_table, "name", "share");
}

// clang-format off
/* Finalizers are counted over the whole recording. Where suppressions are not told, every run
 * counts as a forgotten one. */
static void gather_forgotten(struct gatherer *gatherer)
{
    struct finalizer_evidence *finalizers = &gatherer->evidence->finalizers;
    bool has_suppressions = period_has(&gatherer->period, CAPABILITY_SUPPRESSIONS);

    g_autoptr(sqlite3_stmt) types = gather_query(gatherer,
        "SELECT " TYPE_NAME("f.type") ", finalized, ifnull(suppressed, 0), queued_bytes, run_ns"
        " FROM (SELECT *, max(ifnull(queued, 0), ifnull(run, 0)) AS finalized FROM finalizers"
        "  WHERE process = ?1) f ORDER BY finalized >= " G_STRINGIFY(LEAST_FINALIZED)
        " AND 9.0 * finalized > ifnull(suppressed, 0) DESC, finalized DESC");
    while (isnan(finalizers->finalized) && gather_next(gatherer, types)) {
        const char *type = (const char *)sqlite3_column_text(types, 0);
        if (names_match(gatherer->evidence->runtime->names.own_finalizable, type))
            continue;
        finalizers->forgotten_type = gather_keep(gatherer, type);
        finalizers->finalized = gather_column(types, 1);
        finalizers->suppressed = gather_column(types, 2);
        finalizers->finalized_bytes = gather_column(types, 3);
        finalizers->run_ns = gather_column(types, 4);
    }
    ASK(gatherer,
        "SELECT iif(EXISTS (SELECT 1 FROM facts WHERE process = ?1 AND name = '" FACT_KEPT_FROM "'),"
        " max(number), count(*)) FROM collections WHERE process = ?1", &finalizers->collections);
    if (isnan(finalizers->finalized))
        finalizers->finalized = finalizers->suppressed = 0;
    if (!has_suppressions)
        finalizers->suppressed = NAN;
}

/* Those that wait are only the victims. The culprit is a finalizer that began and never returned,
 * or one that takes most of the time, or the only one that there is. */
static void gather_blocker(struct gatherer *gatherer)
{
    struct finalizer_evidence *finalizers = &gatherer->evidence->finalizers;

    ASK_NAMED(gatherer,
              "SELECT " TYPE_NAME("f.type") ", run_ns FROM (SELECT *, total(run_ns) OVER () AS all_ns,"
              "  total(queued) OVER () AS all_queued FROM finalizers WHERE process = ?1) f"
              " WHERE run = 1 AND run_ns IS NULL OR run_ns > max(all_ns, (?3 - ?2) / 2) / 2"
              " OR queued > 0 AND queued = all_queued ORDER BY ifnull(run_ns > (?3 - ?2) / 4, 0) DESC",
              &finalizers->blocking_type, &finalizers->blocking_ns);
}

/* The backlog is what a collection found still waiting from earlier ones. */
static void gather_backlog(struct gatherer *gatherer)
{
    struct finalizer_evidence *finalizers = &gatherer->evidence->finalizers;
    const GArray *all = gatherer->history->collections;
    double latest = NAN, earliest = NAN, least = NAN, object_bytes;
    guint seen = 0;

    for (guint i = all->len; i-- > 0 && seen < MAX(LEAST_BACKLOGS, all->len / 2);) {
        const struct past_collection *past = &g_array_index(all, struct past_collection, i);
        if (isnan(past->finalizers_pending))
            continue;
        earliest = fmaxf(past->finalizers_pending - fmaxf(past->finalizers_queued, 0), 0);
        latest = seen++ ? latest : earliest;
        least = fmin(least, earliest);
    }
    finalizers->backlog = seen >= LEAST_BACKLOGS ? latest : NAN;
    finalizers->earlier_backlog = seen >= LEAST_BACKLOGS ? earliest : NAN;
    finalizers->least_recent_backlog = seen >= LEAST_BACKLOGS ? least : NAN;
    ASK(gatherer, "SELECT total(queued_bytes) / sum(queued) FROM finalizers WHERE process = ?1",
        &object_bytes);
    finalizers->backlog_bytes = finalizers->backlog * object_bytes;
    if (finalizers->backlog > 0)
        gather_blocker(gatherer);
}
// clang-format on

void gather_collections(struct gatherer *gatherer)
{
    gather_reasons(gatherer);
    gather_phases(gatherer);
    gather_work(gatherer);
    gather_backlog(gatherer);
    if (period_has(&gatherer->period, CAPABILITY_FINALIZERS))
        gather_forgotten(gatherer);
}
