#include "analyzer/analysis/timeline/summary_details.h"

#include "analyzer/analysis/timeline/memory_totals.h"
#include "analyzer/analysis/timeline/segments.h"
#include "analyzer/store/timeline/stacks.h"

static bool put_gaps(struct figures *figures, const struct period *period, GError **error)
{
    const struct free_gaps_list *spaces = read_last_free_gaps(period, error);
    struct sums gaps = { 0 }, bytes = { 0 }, largest_bytes = { 0 };

    for (EACH_ROW(space, spaces)) {
        sums_take(&gaps, space->gaps);
        sums_take(&bytes, space->bytes);
        sums_take(&largest_bytes, space->largest_bytes);
    }
    figures_put_number(figures, "free_gaps", sums_total(gaps));
    figures_put_bytes(figures, "free_gap_bytes", sums_total(bytes));
    figures_put_bytes(figures, "largest_gap_bytes", sums_greatest(largest_bytes));
    return spaces;
}

static bool put_handles(struct figures *figures, const struct period *period, GError **error)
{
    const struct handle_counts_list *list = read_last_handle_counts(period, error);
    const struct handle_counts *last = list && list->count ? list->rows : NULL;

    figures_put_number(figures, "strong_handles", last ? figure_of(last->strong) : NAN);
    figures_put_number(figures, "pinned_handles", last ? figure_of(last->pinned) : NAN);
    figures_put_number(figures, "weak_handles",
                       last ? figure_of(last->weak) + figure_of(last->weak_long) : NAN);
    figures_put_number(figures, "dependent_handles", last ? figure_of(last->dependent) : NAN);
    return list;
}

static bool put_commits(struct figures *figures, const struct period *period, GError **error)
{
    const struct segment_change_list *changes = segments_until_end(period, error);
    struct sums so_far = { 0 }, committed = { 0 }, taken = { 0 }, given_back = { 0 };

    for (EACH_ROW(change, changes)) {
        double bytes = segments_commit_of(change);
        sums_add(&so_far, bytes);
        if (change->time_ns < period->from_ns)
            continue;
        sums_add(&committed, sums_total(so_far));
        sums_add(&taken, g_strcmp0(change->action, "commit") == 0 ? bytes : NAN);
        sums_add(&given_back, g_strcmp0(change->action, "decommit") == 0 ? -bytes : 0);
    }
    figures_put_bytes(figures, "peak_committed_bytes", sums_greatest(committed));
    figures_put_bytes(figures, "commit_bytes", sums_total(taken));
    figures_put_bytes(figures, "decommit_bytes", sums_total(given_back));
    return changes;
}

static bool put_memory(struct figures *figures, const struct period *period, GError **error)
{
    struct memory_totals memory;
    bool ok = memory_totals_of(period, &memory, error);

    /* The first sample is taken before the program has done anything. */
    figures_put_bytes(figures, "peak_resident_bytes",
                      memory.samples > 1 ? sums_greatest(memory.resident_bytes) : NAN);
    figures_put_bytes(figures, "peak_cgroup_bytes", sums_greatest(memory.cgroup_bytes));
    figures_put_bytes(figures, "cgroup_limit_bytes", sums_least(memory.cgroup_limit_bytes));
    figures_put_time(figures, "throttled_ms", memory.throttled_ns);
    return ok;
}

static bool put_pressure(struct figures *figures, const struct period *period, GError **error)
{
    struct memory_totals memory;
    bool ok = memory_totals_of(period, &memory, error);
    const struct memory_pressure_list *changes = read_memory_pressure(period, error);
    struct sums declared_bytes = { 0 };

    for (EACH_ROW(change, changes))
        sums_take(&declared_bytes, change->total_bytes);
    figures_put_share(figures, "peak_load_share", memory.peak_load_share);
    figures_put_bytes(figures, "peak_pressure_bytes", sums_greatest(declared_bytes));
    return ok && changes;
}

static bool put_no_gc_regions(struct figures *figures, const struct period *period, GError **error)
{
    const struct no_gc_change_list *changes = read_no_gc_changes(period, error);
    struct sums begun = { 0 }, broken = { 0 };

    for (EACH_ROW(change, changes)) {
        sums_add(&begun, g_strcmp0(change->action, "begin") == 0);
        sums_add(&broken, g_strcmp0(change->action, "broken") == 0);
    }
    figures_put_number(figures, "no_gc_regions", sums_total(begun));
    figures_put_number(figures, "broken_no_gc_regions", sums_total(broken));
    return changes;
}

static bool put_failures(struct figures *figures, const struct period *period, GError **error)
{
    const struct failed_allocation_list *failures = read_failed_allocations(period, error);
    const struct failed_allocation *first = failures && failures->count ? failures->rows : NULL;
    GHashTable *types = first ? period_type_names(period, error) : NULL;
    const struct stacks *stacks = types ? stacks_of(period->store, period->process, error) : NULL;

    if (!failures || (first && !stacks))
        return false;
    figures_put_number(figures, "failed_allocations", first ? (double)failures->count : NAN);
    figures_put_time(figures, "first_failure_ms", first ? figure_of(first->time_ns) : NAN);
    figures_put_bytes(figures, "failed_bytes", first ? figure_of(first->bytes) : NAN);
    figures_put_text(figures, "failed_type", first ? type_name_in(types, first->type) : NULL);
    /* The innermost frames may be the runtime's own glue, which has only addresses. */
    uint32_t stack = first ? first->stack : 0;
    while (stack && !stacks_site(stacks, stack)->frame.function)
        stack = stacks_caller(stacks, stack);
    figures_put_text(figures, "failed_site", stack ? stacks_site(stacks, stack)->label : NULL);
    return true;
}

static bool put_kernel(struct figures *figures, const struct period *period, GError **error)
{
    struct kernel_totals pauses;
    struct mapping_totals mappings;

    if (!kernel_totals_of(period, &pauses, error) || !mapping_totals_of(period, &mappings, error))
        return false;
    figures_put_time(figures, "pause_cpu_ms", sums_total(pauses.cpu_ns));
    figures_put_time(figures, "pause_runqueue_ms", sums_total(pauses.runqueue_ns));
    figures_put_time(figures, "pause_blocked_ms", sums_total(pauses.blocked_ns));
    figures_put_number(figures, "pause_page_faults", sums_total(pauses.page_faults));
    figures_put_number(figures, "pause_major_faults", sums_total(pauses.major_faults));
    figures_put_number(figures, "memory_calls", mappings.calls);
    figures_put_bytes(figures, "mapped_bytes", mappings.mapped_bytes);
    figures_put_bytes(figures, "unmapped_bytes", mappings.unmapped_bytes);
    figures_put_bytes(figures, "discarded_bytes", mappings.discarded_bytes);
    return true;
}

static bool put_finalizers(struct figures *figures, const struct period *period, GError **error)
{
    const struct finalizer_totals_list *types = read_finalizer_totals(period, error);
    struct sums queued = { 0 }, run = { 0 }, run_ns = { 0 }, suppressed = { 0 }, again = { 0 };

    for (EACH_ROW(type, types)) {
        sums_take(&queued, type->counts.queued);
        sums_take(&run, type->counts.run);
        sums_take(&run_ns, type->counts.run_ns);
        sums_take(&suppressed, type->counts.suppressed);
        sums_take(&again, type->counts.reregistered);
    }
    figures_put_number(figures, "finalizers_queued", sums_total(queued));
    figures_put_number(figures, "finalizers_run", run.total);
    figures_put_time(figures, "finalizer_ms", sums_total(run_ns));
    figures_put_number(figures, "finalizers_suppressed", sums_total(suppressed));
    figures_put_number(figures, "finalizers_reregistered", sums_total(again));
    return types;
}

static bool put_threads(struct figures *figures, const struct period *period, GError **error)
{
    const struct thread_change_list *changes = read_thread_changes(period, error);
    struct sums threads = { 0 }, attaches = { 0 }, detaches = { 0 };

    for (EACH_ROW(change, changes)) {
        sums_take(&threads, change->threads);
        sums_add(&attaches, g_strcmp0(change->action, "attach") == 0);
        sums_add(&detaches, g_strcmp0(change->action, "detach") == 0);
    }
    figures_put_number(figures, "peak_threads", sums_greatest(threads));
    figures_put_number(figures, "thread_attaches", sums_total(attaches));
    figures_put_number(figures, "thread_detaches", sums_total(detaches));
    return changes;
}

static bool put_marks(struct figures *figures, const struct period *period, GError **error)
{
    int64_t markers = 0, spans = 0;
    bool ok = count_markers(period, &markers, error) && count_program_spans(period, &spans, error);

    figures_put_number(figures, "markers", (double)markers);
    figures_put_number(figures, "spans", (double)spans);
    return ok;
}

bool summary_put_details(struct figures *figures, const struct period *period, GError **error)
{
    static const struct {
        const char *capability; /* without it, the figures are null */
        bool (*put)(struct figures *figures, const struct period *period, GError **error);
    } groups[] = {
        { CAPABILITY_COLLECTIONS, put_gaps },      { CAPABILITY_COLLECTIONS, put_handles },
        { CAPABILITY_SEGMENTS, put_commits },      { CAPABILITY_MEMORY, put_memory },
        { CAPABILITY_COLLECTIONS, put_pressure },  { CAPABILITY_COLLECTIONS, put_no_gc_regions },
        { CAPABILITY_COLLECTIONS, put_failures },  { CAPABILITY_KERNEL, put_kernel },
        { CAPABILITY_FINALIZERS, put_finalizers }, { CAPABILITY_THREADS, put_threads },
        { CAPABILITY_MARKERS, put_marks },
    };
    bool ok = true;

    for (size_t i = 0; ok && i < G_N_ELEMENTS(groups); i++) {
        figures->unknown = !period_has(period, groups[i].capability);
        ok = groups[i].put(figures, period, error);
    }
    figures->unknown = false;
    return ok;
}
