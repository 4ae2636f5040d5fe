#include "analyzer/analysis/timeline/summary.h"

#include <string.h>

#include "analyzer/analysis/timeline/pauses.h"
#include "analyzer/analysis/timeline/profile.h"
#include "analyzer/analysis/timeline/segments.h"
#include "analyzer/analysis/timeline/sentences.h"
#include "analyzer/model/timeline/kernel.h"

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
      "SELECT count(*) AS collections, sum(compacted > 0) AS compacting_collections,"
      " sum(" SQL_IS_INDUCED " AND NOT " IS_FOR_SNAPSHOT ") AS induced_collections,"
      " max(max(ifnull(before_bytes, after_bytes), after_bytes)) AS peak_heap_bytes,"
      " max(pinned_objects) AS peak_pinned_objects,"
      " (SELECT after_bytes FROM collections WHERE" OF_COLLECTION("number")
      "  AND after_bytes NOT NULL ORDER BY number DESC) AS final_heap_bytes,"
      " (SELECT number FROM collections WHERE" OF_COLLECTION("number")
      "  AND NOT " IS_FOR_SNAPSHOT " ORDER BY pause_ns DESC LIMIT 1) AS longest_collection"
      " FROM collections WHERE" OF_COLLECTION("number") },
    { CAPABILITY_COLLECTIONS,
      "SELECT group_concat(reason || ' ' || n, ', ') AS reasons FROM"
      " (SELECT " TOLD_REASON " AS reason, count(*) AS n"
      " FROM collections WHERE" OF_COLLECTION("number") "GROUP BY 1 ORDER BY n DESC)" },
    { CAPABILITY_COLLECTIONS,
      "SELECT max(iif(generation = 3, most, NULL)) AS peak_large_bytes,"
      " max(iif(generation = 4, most, NULL)) AS peak_pinned_heap_bytes"
      " FROM (SELECT generation, max(ifnull(before_bytes, 0), after_bytes) AS most"
      " FROM generations WHERE" OF_COLLECTION("collection") "AND generation > 2)" },
    { CAPABILITY_COLLECTIONS,
      "SELECT sum(promoted_bytes) AS promoted_bytes,"
      " CAST(sum(promoted_bytes) * 1e9 / (?3 - ?2) AS INTEGER) AS promoted_per_second_bytes"
      " FROM generations WHERE" OF_COLLECTION("collection") "AND generation < 2" },
    { CAPABILITY_COLLECTIONS,
      "SELECT count(*) AS snapshot_pauses, total(duration_ns) / 1e6 AS snapshot_pause_ms,"
      " (SELECT sum(duration_ns) / 1e6 FROM phases WHERE" OF_COLLECTION("collection")
      "  AND phase = 'profile') AS profiling_ms"
      " FROM pauses WHERE" AT_TIME("start_ns") "AND reason = '" PAUSE_FOR_SNAPSHOT "'" },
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

/* `{?any_NAME}` holds if the figure NAME is above zero. */
static const char *const lines[][2] = {
    { "Program", "[{program} ][(pid {#pid}) ]on {runtime}[ {runtime_version}][, {mode}], for {elapsed_ms}"
                 "[; {ending}]" },
    { "Paused", "{?any_pauses}{pause_ms}, {pause_share} of the time; the longest pause took "
                "{max_pause_ms}[; profiling took {profiling_ms} of it all]" },
    { "In pauses", "{pause_cpu_ms} on a CPU, {pause_runqueue_ms} waiting for one, {pause_blocked_ms} "
                   "blocked; page faults: {pause_page_faults}"
                   "[{?any_pause_major_faults}, {pause_major_faults} from disk]" },
    { "Running", "{?any_pauses}for at least {mmu_10ms_share} of any 10 ms[, {mmu_100ms_share} of any 100 ms]"
             "[, {mmu_1s_share} of any second]" },
    { "Reasons", "{reasons}[{?any_compacting_collections}; {compacting_collections} compacted]" },
    { "Snapshots", "{?any_snapshot_pauses}{snapshot_pauses}, which paused it for {snapshot_pause_ms} "
                   "besides" },
    { "Allocated", "[{about}]{allocated_bytes}[, {allocated_per_second_bytes}/s]"
                   "[; promoted {promoted_bytes}, {promoted_per_second_bytes}/s]" },
    { "Heap", "{peak_heap_bytes} at most, {final_heap_bytes} after the last collection"
              "[; limit {heap_limit_bytes}][{?any_free_gaps}; {free_gap_bytes} free in {free_gaps} gaps]" },
    { "Large", "{?any_peak_large_bytes}{peak_large_bytes} of large objects at most" },
    { "Pinned", "{?any_pinning}[{peak_pinned_heap_bytes} in the pinned heap at most; ]"
                "most objects pinned at once: {peak_pinned_objects}" },
    { "Committed", "{peak_committed_bytes} at most; {commit_bytes} taken and {decommit_bytes} given back" },
    { "Memory", "{peak_resident_bytes} resident at most"
                "[; its cgroup used {peak_cgroup_bytes} of {cgroup_limit_bytes}]"
                "[; load reached {peak_load_share}]" },
    { "Mappings", "{?any_memory_calls}{mapped_bytes} mapped, {unmapped_bytes} unmapped and "
                  "{discarded_bytes} discarded; calls: {memory_calls}" },
    { "Throttled", "{?any_throttled_ms}its cgroup was denied the CPU for {throttled_ms}" },
    { "Failed", "allocations out of memory: {failed_allocations}; the first asked for "
                "{failed_bytes}[ of {failed_type}][ at {failed_site}]" },
    { "Pressure", "{peak_pressure_bytes} of native memory declared at most" },
    { "No-GC", "regions begun: {no_gc_regions}; broken: {broken_no_gc_regions}" },
    { "Handles", "{strong_handles} strong, {pinned_handles} pinned, {weak_handles} weak, "
                 "{dependent_handles} dependent" },
    { "Finalizers", "{?any_finalization}[{finalizers_queued} queued, ]{finalizers_run} run"
                    "[ in {finalizer_ms}][, {finalizers_suppressed} suppressed]"
                    "[{?any_finalizers_reregistered}, {finalizers_reregistered} registered again]" },
    { "Threads", "{?any_thread_detaches}{peak_threads} at most; {thread_attaches} attached and "
                 "{thread_detaches} detached" },
    { "Marks", "{?any_marks}markers: {markers}; spans: {spans}" },
};
// clang-format on

/* Gathers named values, to become the one row of a table. */
struct figures {
    GArray *columns, *cells;
    GStringChunk *texts;
};

static struct figures figures_new(void)
{
    return (struct figures){ g_array_new(false, false, sizeof(struct column)),
                             g_array_new(false, false, sizeof(struct cell)),
                             g_string_chunk_new(1024) };
}

static void put(struct figures *figures, const char *name, enum column_kind kind, struct cell cell)
{
    struct column column = { .name = g_string_chunk_insert(figures->texts, name), .kind = kind };
    if (cell.kind == CELL_TEXT)
        cell.text = g_string_chunk_insert(figures->texts, cell.text);
    g_array_append_val(figures->columns, column);
    g_array_append_val(figures->cells, cell);
}

static void put_row(struct figures *figures, const struct table *from, bool known)
{
    for (size_t i = 0; i < from->column_count; i++)
        put(figures, from->columns[i].name, from->columns[i].kind,
            known && from->row_count ? table_row(from, 0)[i] : cell_null());
}

static void figures_finish(struct figures *figures, struct table *out)
{
    table_set_columns(out, (void *)figures->columns->data, figures->columns->len);
    table_add_row(out, 0, (void *)figures->cells->data, figures->cells->len);
    g_array_unref(figures->columns);
    g_array_unref(figures->cells);
    g_string_chunk_free(figures->texts);
}

static bool put_pauses(struct figures *figures, const struct period *period, GError **error)
{
    static const struct {
        const char *name;
        int64_t ns;
    } windows[] = { { "mmu_1ms_share", 1000000 },
                    { "mmu_10ms_share", 10000000 },
                    { "mmu_100ms_share", 100000000 },
                    { "mmu_1s_share", 1000000000 } };
    g_autoptr(GArray) stops = pauses_load(period, error);
    if (!stops)
        return false;
    struct pause_figures all = pauses_figures(stops, PAUSES_ALL);
    double known = period_has(period, CAPABILITY_COLLECTIONS) ? 1 : NAN;
    double ms_if_any = all.count ? 1e-6 : NAN;

    put(figures, "pauses", COLUMN_COUNT, isnan(known) ? cell_null() : cell_integer(all.count));
    put(figures, "pause_ms", COLUMN_MS, cell_real(known * (double)all.total_ns / 1e6));
    put(figures, "pause_share", COLUMN_SHARE,
        cell_real(known * (double)pauses_between(stops, period->from_ns, period->to_ns) /
                  ((double)period->to_ns - (double)period->from_ns)));
    put(figures, "p50_pause_ms", COLUMN_MS, cell_real((double)all.p50_ns * ms_if_any));
    put(figures, "p99_pause_ms", COLUMN_MS, cell_real((double)all.p99_ns * ms_if_any));
    put(figures, "max_pause_ms", COLUMN_MS, cell_real((double)all.max_ns * ms_if_any));
    for (size_t i = 0; i < G_N_ELEMENTS(windows); i++)
        put(figures, windows[i].name, COLUMN_SHARE,
            cell_real(known *
                      pauses_utilisation(stops, period->from_ns, period->to_ns, windows[i].ns)));
    return true;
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
    put(figures, "allocated_bytes", COLUMN_BYTES, bytes < 0 ? cell_null() : cell_integer(bytes));
    put(figures, "allocated_is_exact", COLUMN_FLAG, bytes < 0 ? cell_null() : cell_integer(exact));
    put(figures, "allocated_per_second_bytes", COLUMN_BYTES,
        bytes < 0 || seconds <= 0 ? cell_null() : cell_integer(llround((double)bytes / seconds)));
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
        put_row(&figures, found, known);
        if (i == 0)
            ok =
                ok && put_pauses(&figures, period, error) && put_allocated(&figures, period, error);
    }
    figures_finish(&figures, out);
    return ok;
}

static char *describe_ending(const struct period *period, const struct table *found)
{
    struct cell status = table_get(found, 0, "exit_status"),
                signal = table_get(found, 0, "exit_signal");

    if (signal.kind == CELL_INTEGER) {
        const char *name = sigabbrev_np((int)signal.integer);
        return name ? g_strdup_printf("killed by SIG%s", name)
                    : g_strdup_printf("killed by signal %d", (int)signal.integer);
    }
    if (status.kind == CELL_INTEGER)
        return g_strdup_printf("exited with status %d", (int)status.integer);
    if (period_fact(period, "allocated_bytes_at_exit") != UNRECORDED)
        return g_strdup("exited");
    return period_fact(period, "ended") == 1 &&
                   period_fact(period, "allocated_bytes_at_start") != UNRECORDED
               ? g_strdup("ended without calling exit")
               : NULL;
}

static struct cell if_positive(double value)
{
    return value > 0 ? cell_integer(1) : cell_null();
}

/* Adds what only the sentences need. */
static void add_wording(const struct period *period, const struct table *found, struct table *out)
{
    struct figures figures = figures_new();
    g_autofree char *ending = describe_ending(period, found);
#define NUMBER(name) cell_number(table_get(found, 0, name))

    put_row(&figures, found, true);
    for (size_t i = 0; i < found->column_count; i++) {
        g_autofree char *name = g_strconcat("any_", found->columns[i].name, NULL);
        put(&figures, name, COLUMN_FLAG, if_positive(cell_number(table_row(found, 0)[i])));
    }
    put(&figures, "ending", COLUMN_TEXT, cell_text(ending));
    put(&figures, "about", COLUMN_TEXT, cell_text(NUMBER("allocated_is_exact") ? NULL : "about "));
    put(&figures, "any_pinning", COLUMN_FLAG,
        if_positive(NUMBER("peak_pinned_heap_bytes") + NUMBER("pinned_handles")));
    put(&figures, "any_marks", COLUMN_FLAG, if_positive(NUMBER("markers") + NUMBER("spans")));
    put(&figures, "any_finalization", COLUMN_FLAG,
        if_positive(NUMBER("finalizers_queued") + NUMBER("finalizers_run") +
                    NUMBER("finalizers_suppressed")));
    figures_finish(&figures, out);
}

bool summary_lines_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column column = { .name = "line", .kind = COLUMN_PROSE, .heading = "" };
    g_autoptr(Table) found = table_new(1);
    g_autoptr(Table) worded = table_new(1);

    if (!summary_figures_table(period, found, error))
        return false;
    add_wording(period, found, worded);
    table_set_columns(out, &column, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *sentence = sentence_from(lines[i][1], worded);
        g_autofree char *line =
            sentence ? g_strdup_printf("%-10s %s", lines[i][0], sentence) : NULL;
        if (line)
            TABLE_ADD(out, cell_text(line));
    }
    return true;
}
