#include "analyzer/analysis/timeline/summary.h"

#include "analyzer/analysis/timeline/figures.h"
#include "analyzer/analysis/timeline/history_groups.h"
#include "analyzer/analysis/timeline/history_totals.h"
#include "analyzer/analysis/timeline/pauses.h"
#include "analyzer/analysis/timeline/profile.h"
#include "analyzer/analysis/timeline/segments.h"
#include "analyzer/base/order.h"
#include "analyzer/model/timeline/kernel.h"
#include "table/format.h"

#define FACT(name) "(SELECT value FROM facts WHERE process = ?1 AND name = '" name "')"
#define LAST_COLLECTION_IN(table) \
    "(SELECT max(collection) FROM " table " WHERE" OF_COLLECTION("collection") ")"

// clang-format off
/* Each gives one row, whose columns become figures. They are null without the capability. */
static const struct {
    const char *capability, *sql;
} queries[] = {
    { CAPABILITY_EVENTS,
      "SELECT name AS program, pid, runtime, runtime_version,"
      " CASE " FACT("server") " WHEN 1 THEN 'server' WHEN 0 THEN 'workstation' END AS mode,"
      " exit_status, exit_signal, (?3 - ?2) / 1e6 AS elapsed_ms, events, lost_events,"
      " " FACT("heap_limit_bytes") " AS heap_limit_bytes"
      " FROM processes JOIN timelines ON process = id WHERE id = ?1" },
    { CAPABILITY_COLLECTIONS,
      "SELECT sum(gaps) AS free_gaps, sum(bytes) AS free_gap_bytes,"
      " max(largest_bytes) AS largest_gap_bytes FROM free_gaps"
      " WHERE process = ?1 AND collection = " LAST_COLLECTION_IN("free_gaps") },
    { CAPABILITY_COLLECTIONS,
      "SELECT max(strong) AS strong_handles, max(pinned) AS pinned_handles,"
      " max(weak + weak_long) AS weak_handles, max(dependent) AS dependent_handles FROM handles"
      " WHERE process = ?1 AND collection = " LAST_COLLECTION_IN("handles") },
    { CAPABILITY_SEGMENTS,
      "SELECT max(committed) AS peak_committed_bytes,"
      " sum(iif(action = 'commit', bytes, NULL)) AS commit_bytes,"
      " sum(iif(action = 'decommit', bytes, 0)) AS decommit_bytes FROM (SELECT *, "
      SEGMENTS_COMMITTED " AS committed FROM segments WHERE process = ?1)"
      " WHERE time_ns BETWEEN ?2 AND ?3" },
    { CAPABILITY_MEMORY,
      "SELECT iif(count(*) > 1, max(resident_bytes), NULL) AS peak_resident_bytes,"
      " max(cgroup_bytes) AS peak_cgroup_bytes,"
      " min(limit_bytes) AS cgroup_limit_bytes,"
      " (max(throttled_ns) - min(throttled_ns)) / 1e6 AS throttled_ms"
      " FROM memory WHERE" AT_TIME("time_ns") },
    { CAPABILITY_COLLECTIONS,
      "SELECT (SELECT max(used_bytes * 1.0 / limit_bytes) FROM memory_load"
      "  WHERE" AT_TIME("time_ns") ") AS peak_load_share,"
      " (SELECT max(total_bytes) FROM memory_pressure WHERE" AT_TIME("time_ns") ")"
      "  AS peak_pressure_bytes,"
      " sum(action = 'begin') AS no_gc_regions, sum(action = 'broken') AS broken_no_gc_regions"
      " FROM no_gc_regions WHERE" AT_TIME("time_ns") },
    { CAPABILITY_COLLECTIONS,
      "SELECT nullif(count(*), 0) AS failed_allocations, min(time_ns) / 1e6 AS first_failure_ms,"
      " bytes AS failed_bytes, " TYPE_NAME("o.type") " AS failed_type,"
      " stack_site(?1, stack) AS failed_site FROM out_of_memory o WHERE" AT_TIME("time_ns") },
    { CAPABILITY_KERNEL,
      "SELECT sum(cpu_ns) / 1e6 AS pause_cpu_ms, sum(runqueue_ns) / 1e6 AS pause_runqueue_ms,"
      " sum(blocked_ns) / 1e6 AS pause_blocked_ms, sum(page_faults) AS pause_page_faults,"
      " sum(major_faults) AS pause_major_faults FROM kernel_pauses JOIN pauses"
      " USING (process, start_ns) WHERE" AT_TIME("start_ns")
      "AND reason IS NOT '" PAUSE_FOR_SNAPSHOT "'" },
    { CAPABILITY_KERNEL,
      "SELECT count(*) AS memory_calls,"
      " CAST(total(iif(effect = 'commit', bytes, 0)) AS INTEGER) AS mapped_bytes,"
      " CAST(total(iif(effect = 'release', bytes, 0)) AS INTEGER) AS unmapped_bytes,"
      " CAST(total(iif(effect = 'decommit', bytes, 0)) AS INTEGER) AS discarded_bytes"
      " FROM memory_calls WHERE" AT_TIME("time_ns") },
    { CAPABILITY_FINALIZERS,
      "SELECT sum(queued) AS finalizers_queued, ifnull(sum(run), 0) AS finalizers_run,"
      " sum(run_ns) / 1e6 AS finalizer_ms, sum(suppressed) AS finalizers_suppressed,"
      " sum(reregistered) AS finalizers_reregistered FROM finalizers WHERE process = ?1" },
    { CAPABILITY_THREADS,
      "SELECT max(threads) AS peak_threads, sum(action = 'attach') AS thread_attaches,"
      " sum(action = 'detach') AS thread_detaches FROM threads WHERE" AT_TIME("time_ns") },
    { CAPABILITY_MARKERS,
      "SELECT (SELECT count(*) FROM markers WHERE" AT_TIME("time_ns") ") AS markers,"
      " (SELECT count(*) FROM spans WHERE" AT_TIME("start_ns") ") AS spans" },
};
// clang-format on

static void put_pauses(struct figures *figures, const struct period *period, const GArray *stops,
                       double known)
{
    static const struct {
        const char *name;
        int64_t ns;
    } windows[] = { { "mmu_1ms_share", 1000000 },
                    { "mmu_10ms_share", 10000000 },
                    { "mmu_100ms_share", 100000000 },
                    { "mmu_1s_share", 1000000000 } };
    struct pause_figures all = pauses_figures(stops, PAUSES_ALL);
    double ms_if_any = all.count ? 1e-6 : NAN;

    figures_put(figures, "pauses", COLUMN_COUNT,
                isnan(known) ? cell_null() : cell_integer(all.count));
    figures_put(figures, "pause_ms", COLUMN_MS, cell_real(known * (double)all.total_ns / 1e6));
    figures_put(figures, "pause_share", COLUMN_SHARE,
                cell_real(known * (double)pauses_between(stops, period->from_ns, period->to_ns) /
                          ((double)period->to_ns - (double)period->from_ns)));
    figures_put(figures, "p50_pause_ms", COLUMN_MS, cell_real((double)all.p50_ns * ms_if_any));
    figures_put(figures, "p99_pause_ms", COLUMN_MS, cell_real((double)all.p99_ns * ms_if_any));
    figures_put(figures, "max_pause_ms", COLUMN_MS, cell_real((double)all.max_ns * ms_if_any));
    for (size_t i = 0; i < G_N_ELEMENTS(windows); i++)
        figures_put(figures, windows[i].name, COLUMN_SHARE,
                    cell_real(known * pauses_utilisation(stops, period->from_ns, period->to_ns,
                                                         windows[i].ns)));
}

/* The runtime's counter is exact, but is read only at collections and at exit. Without a reading
 * at both ends of the period, samples say more; failing those, the readings inside it. */
static bool put_allocated(struct figures *figures, const struct period *period, GError **error)
{
    int64_t at_start = period_fact(period, "allocated_bytes_at_start");
    int64_t at_exit = period_fact(period, "allocated_bytes_at_exit");
    int64_t bytes = UNRECORDED;
    bool exact = period->whole && at_start >= 0 && at_exit >= at_start;

    if (exact) {
        bytes = at_exit - at_start;
    } else if (period_has(period, CAPABILITY_ALLOCATIONS)) {
        g_autoptr(Profile) profile = profile_load(period, PROFILE_BY_TYPE, error);
        if (!profile)
            return false;
        bytes = profile->total.bytes;
        exact = period_has(period, CAPABILITY_EXACT_ALLOCATIONS);
    } else if (!store_integer(
                   period->store,
                   "SELECT (max(allocated_bytes) - min(allocated_bytes)) * 1.0 * (?3 - ?2)"
                   " / (max(start_ns) - min(start_ns)) FROM collections"
                   " WHERE" OF_COLLECTION("number") "AND allocated_bytes NOT NULL",
                   PERIOD_PARAMS(period), &bytes, error)) {
        return false;
    }
    double seconds = ((double)period->to_ns - (double)period->from_ns) / 1e9;
    figures_put(figures, "allocated_bytes", COLUMN_BYTES,
                bytes < 0 ? cell_null() : cell_integer(bytes));
    figures_put(figures, "allocated_is_exact", COLUMN_FLAG,
                bytes < 0 ? cell_null() : cell_integer(exact));
    figures_put(figures, "allocated_per_second_bytes", COLUMN_BYTES,
                bytes < 0 || seconds <= 0 ? cell_null()
                                          : cell_integer(llround((double)bytes / seconds)));
    return true;
}

static int commonest_first(const void *first, const void *second)
{
    const struct group_totals *a = first, *b = second;
    int order = COMPARE_DESCENDING(a->count, b->count);
    return order ? order : g_strcmp0(a->name, b->name);
}

char *summary_reasons(const struct history *history, enum column_kind counts)
{
    g_autoptr(GArray) reasons = history_reasons(history, true);
    g_autoptr(GString) text = g_string_new(NULL);

    g_array_sort(reasons, commonest_first);
    for (guint i = 0; i < reasons->len; i++) {
        struct group_totals reason = g_array_index(reasons, struct group_totals, i);
        if (reason.name)
            g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", reason.name,
                                   format_cell(counts, cell_whole(reason.count)).text);
    }
    return text->len ? g_strdup(text->str) : NULL;
}

static void put_collections(struct figures *figures, const struct history *history, double known)
{
    struct sums compacting = { 0 }, induced = { 0 }, heap_bytes = { 0 }, pinned = { 0 };
    double final_bytes = NAN, longest = NAN, longest_ns = -1;

    EACH_COLLECTION (history, past) {
        sums_add(&compacting, isnan(past->compacted) ? NAN : past->compacted > 0);
        sums_add(&induced, past->reason ? past->induced : NAN);
        sums_add(&heap_bytes, history_size(past->before_bytes, past->after_bytes));
        sums_add(&pinned, past->pinned_objects);
        final_bytes = isnan(past->after_bytes) ? final_bytes : past->after_bytes;
        if (!past->forced && (past->pause_ns > longest_ns || isnan(longest))) {
            longest = past->number;
            longest_ns = fmax(past->pause_ns, longest_ns);
        }
    }
    figures_put(figures, "collections", COLUMN_NUMBER,
                cell_whole(known * history->collections->len));
    figures_put(figures, "compacting_collections", COLUMN_NUMBER,
                cell_whole(sums_total(compacting)));
    figures_put(figures, "induced_collections", COLUMN_NUMBER, cell_whole(sums_total(induced)));
    figures_put(figures, "peak_heap_bytes", COLUMN_BYTES, cell_whole(sums_greatest(heap_bytes)));
    figures_put(figures, "peak_pinned_objects", COLUMN_NUMBER, cell_whole(sums_greatest(pinned)));
    figures_put(figures, "final_heap_bytes", COLUMN_BYTES, cell_whole(final_bytes));
    figures_put(figures, "longest_collection", COLUMN_NUMBER, cell_whole(longest));
    g_autofree char *reasons = summary_reasons(history, COLUMN_NUMBER);
    figures_put(figures, "reasons", COLUMN_TEXT, cell_text(reasons));
}

static void put_generations(struct figures *figures, const struct period *period,
                            const struct generation_totals *generations)
{
    struct sums promoted = { 0 };
    sums_add(&promoted, sums_total(generations[GEN0].promoted_bytes));
    sums_add(&promoted, sums_total(generations[GEN1].promoted_bytes));

    figures_put(figures, "peak_large_bytes", COLUMN_BYTES,
                cell_whole(sums_greatest(generations[GEN_LARGE].size_bytes)));
    figures_put(figures, "peak_pinned_heap_bytes", COLUMN_BYTES,
                cell_whole(sums_greatest(generations[GEN_PINNED].size_bytes)));
    figures_put(figures, "promoted_bytes", COLUMN_BYTES, cell_whole(sums_total(promoted)));
    figures_put(figures, "promoted_per_second_bytes", COLUMN_BYTES,
                cell_whole(trunc(sums_total(promoted) * 1e9 /
                                 ((double)period->to_ns - (double)period->from_ns))));
}

static bool put_history(struct figures *figures, const struct period *period, GError **error)
{
    const struct history *history = history_of(period, error);
    GHashTable *phases = history ? history_phases(period, error) : NULL;
    const struct generation_totals *generations =
        phases ? history_generations(period, error) : NULL;
    double known = period_has(period, CAPABILITY_COLLECTIONS) ? 1 : NAN;
    if (!generations)
        return false;

    put_pauses(figures, period, history->stops, known);
    if (!put_allocated(figures, period, error))
        return false;
    put_collections(figures, history, known);
    put_generations(figures, period, generations);
    figures_put(figures, "snapshot_pauses", COLUMN_NUMBER,
                cell_whole(known * history->snapshot_ns.count));
    figures_put(figures, "snapshot_pause_ms", COLUMN_MS,
                cell_real(known * history->snapshot_ns.total / 1e6));
    figures_put(figures, "profiling_ms", COLUMN_MS,
                cell_real(sums_total(history_phase(phases, "profile").ns) / 1e6));
    return true;
}

bool summary_figures_table(const struct period *period, struct table *out, GError **error)
{
    struct figures figures = figures_new();
    bool ok = true;

    for (size_t i = 0; ok && i < G_N_ELEMENTS(queries); i++) {
        g_autoptr(Table) found = table_new(1);
        bool known = i == 0 || period_has(period, queries[i].capability);
        /* No process has the id 0, so that gives the columns and reads nothing. */
        ok = period_fill(known ? period : &(struct period){ .store = period->store }, NULL, 0,
                         queries[i].sql, found, error);
        figures_put_row(&figures, found, known);
        ok = ok && (i > 0 || put_history(&figures, period, error));
    }
    figures_finish(&figures, out);
    return ok;
}
