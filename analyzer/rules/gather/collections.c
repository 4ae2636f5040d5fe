/* Why collections happened, what survived them, and what they spent their time on. */
#include "analyzer/analysis/timeline/blame.h"
#include "analyzer/base/rank.h"
#include "analyzer/rules/gather/gather.h"

static void count_with_time(bool applies, double ns, double *count, double *total_ns)
{
    *count += applies;
    *total_ns += applies ? ns : 0;
}

static void gather_inducers(struct gatherer *gatherer)
{
    g_autoptr(GHashTable) sites = tally_new();
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL); /* of the sites, by stack */
    double count = 0;

    EACH_COLLECTION (gatherer->history, gc) {
        void *stack = GUINT_TO_POINTER(gc->stack), *name;
        if (gc->cause != CAUSE_INDUCED)
            continue;
        if (!g_hash_table_lookup_extended(names, stack, NULL, &name))
            g_hash_table_insert(names, stack, name = (char *)gather_site(gatherer, gc->stack));
        tally_add(sites, name, 1);
        count++;
    }
    gatherer->evidence->collections.inducers = tally_rank(gatherer, sites, count);
}

static void gather_reasons(struct gatherer *gatherer)
{
    struct collection_evidence *all = &gatherer->evidence->collections;
    g_autoptr(GHashTable) full_reasons = tally_new();
    double with_reason = 0, without_reason = 0;

    all->count = all->induced_count = all->large_count = 0;
    EACH_OWN_COLLECTION (gatherer->history, gc) {
        double ns = (double)MAX(gc->pause_ns, 0);
        bool background = gc->kind == COLLECTION_BACKGROUND;
        bool blocking_full = gc->generation == GEN2 && !background;
        bool induced = gc->cause == CAUSE_INDUCED, large = gc->cause == CAUSE_LARGE_ALLOCATION;
        all->count++;
        with_reason += gc->cause != CAUSE_UNKNOWN;
        without_reason += gc->cause == CAUSE_UNKNOWN && !background;
        all->background_count += background;
        all->allocation_ns += induced || gc->cause == CAUSE_DECLARED_PRESSURE ? 0 : ns;
        count_with_time(collection_is_young(gc), ns, &all->young_count, &all->young_ns);
        count_with_time(gc->generation == GEN2, ns, &all->full_count, &all->full_ns);
        count_with_time(blocking_full, ns, &all->blocking_full_count, &all->blocking_full_ns);
        count_with_time(induced, ns, &all->induced_count, &all->induced_ns);
        count_with_time(large, ns, &all->large_count, &all->large_ns);
        if (!blocking_full)
            continue;
        tally_add(full_reasons, gc->reason, 1);
        all->blocking_full_induced_ns += induced ? ns : 0;
        all->blocking_full_large_ns += large ? ns : 0;
        all->blocking_full_pressure_ns += gc->cause == CAUSE_DECLARED_PRESSURE ? ns : 0;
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

/* Far from its limit, a heap grows by a good part of its size before the next full collection. Near
 * it, they come as soon as a little has been added. Memory outside the heap brings them on early
 * too, but then no allocation in the heap has to wait for one. */
static void gather_cramped(struct gatherer *gatherer)
{
    struct collection_evidence *all = &gatherer->evidence->collections;
    const char *const *forced_reasons = gatherer->evidence->runtime->limits.forced_reasons;
    double left_bytes = NAN, count = 0, ns = 0, from_ns = NAN, to_ns = NAN;
    bool was_forced = false;

    EACH_OWN_COLLECTION (gatherer->history, gc) {
        if (gc->generation != GEN2)
            continue;
        to_ns = figure_of(gc->start_ns) + figure_of(gc->pause_ns);
        if (gc->cause == CAUSE_ALLOCATION && figure_of(gc->before_bytes) < 1.1 * left_bytes) {
            count++;
            ns += figure_of(gc->pause_ns);
            was_forced |= names_match(forced_reasons, gc->reason);
        } else {
            count = ns = 0;
            from_ns = to_ns;
            was_forced = false;
        }
        left_bytes = figure_of(gc->after_bytes);
    }
    if (!was_forced)
        return;
    all->cramped_count = count;
    all->cramped_ns = ns;
    all->cramped_span_ns = to_ns - from_ns;
    all->cramped_live_bytes = left_bytes;
}

/* A background collection counts what was promoted while it ran as having survived it, and so
 * finds too little dead. But whatever survived once and is no longer in the heap did die. */
static double least_died_old(const struct gatherer *gatherer, double left_young_bytes)
{
    const struct collection_list *all = gatherer->history->collections;

    for (EACH_ROW(gc, all)) {
        if (gc->kind == COLLECTION_BACKGROUND)
            return left_young_bytes - figure_of(all->rows[all->count - 1].after_bytes);
    }
    return NAN;
}

void gather_survival(struct gatherer *gatherer)
{
    struct collection_evidence *all = &gatherer->evidence->collections;
    const struct role_totals *roles = history_roles(&gatherer->period, &gatherer->error);
    if (!roles)
        return;

    const struct role_totals *young = &roles[SPACE_ROLE_YOUNG], *aging = &roles[SPACE_ROLE_AGING];
    all->gen0_bytes = young->condemned_bytes.total ? young->condemned_bytes.total : NAN;
    all->gen0_survived_bytes = young->survived_bytes.total;
    all->gen0_budget_bytes = young->budget_bytes.total / young->budget_bytes.count;
    all->died_in_gen1_bytes = aging->died_bytes.total;
    all->died_in_gen2_bytes =
        fmax(roles[SPACE_ROLE_OLD].died_bytes.total,
             least_died_old(gatherer, all->gen0_survived_bytes - all->died_in_gen1_bytes));
    all->large_bytes = roles[SPACE_ROLE_LARGE].condemned_bytes.total;
    all->died_large_bytes = roles[SPACE_ROLE_LARGE].died_bytes.total;
    all->young_survived_bytes =
        young->young_survived_bytes.total + aging->young_survived_bytes.total;
    all->most_kept_bytes = NAN;
    for (int role = 0; role < SPACE_ROLE_COUNT; role++)
        all->most_kept_bytes =
            fmax(all->most_kept_bytes, sums_greatest(roles[role].heap_after_bytes));
    gatherer->evidence->memory.peak_gen0_bytes = sums_greatest(young->condemned_bytes);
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
    EACH_OWN_COLLECTION (gatherer->history, gc) {
        sums_take(&pause_ns, gc->pause_ns);
        sums_take(&survived_bytes, gc->promoted_bytes);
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
    g_autofree double *card_slots = g_new(double, gatherer->history->collections->count);
    struct sums threads = { 0 }, unused_bytes = { 0 };
    size_t young_count = 0;

    EACH_OWN_COLLECTION (gatherer->history, gc) {
        all->compacting_ns += gc->compacted > 0 ? (double)MAX(gc->pause_ns, 0) : 0;
        sums_take(&threads, gc->allocating_threads);
        sums_take(&unused_bytes, gc->unused_context_bytes);
        if (collection_is_young(gc) && gc->card_slots != UNRECORDED)
            card_slots[young_count++] = (double)gc->card_slots;
    }
    all->threads = threads.total / threads.count;
    all->unused_context_bytes = unused_bytes.total / unused_bytes.count;
    /* The median, since filling one large array is a single burst. */
    all->usual_card_slots = rank_median(card_slots, young_count);
    if (all->usual_card_slots >= MANY_CARD_SLOTS)
        all->card_field = gather_worst(gatherer, blame_fields_table, "name", "share");
}

void gather_collections(struct gatherer *gatherer)
{
    gather_reasons(gatherer);
    if (gatherer->evidence->runtime->limits.forced_reasons)
        gather_cramped(gatherer);
    gather_phases(gatherer);
    gather_work(gatherer);
    gather_finalizers(gatherer);
}
