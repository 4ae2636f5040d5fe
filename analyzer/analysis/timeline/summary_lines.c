/* The summary's figures as sentences. */
#include <string.h>

#include "analyzer/analysis/timeline/figures.h"
#include "analyzer/analysis/timeline/profile.h"
#include "analyzer/analysis/timeline/sentences.h"
#include "analyzer/analysis/timeline/summary.h"
#include "analyzer/model/timeline/facts.h"

// clang-format off
/* `{?any_NAME}` holds if the figure NAME is above zero. */
static const char *const lines[][2] = {
    { "Program", "[{program} ][(pid {#pid}) ]on {runtime}[ {runtime_version}][, {mode}][ with {collector}]"
                 "[, for {elapsed_ms}]"
                 "[; {ending}]" },
    { "Paused", "{?any_pauses}{pause_ms}[, {pause_share} of the time]; the longest pause took "
                "{max_pause_ms}[; profiling took {profiling_ms} of it all]" },
    { "In pauses", "{pause_cpu_ms} on a CPU, {pause_runqueue_ms} waiting for one, {pause_blocked_ms} "
                   "blocked; page faults: {pause_page_faults}"
                   "[{?any_pause_major_faults}, {pause_major_faults} from disk]" },
    { "Running", "{?any_pauses}for at least {mmu_10ms_share} of any 10 ms[, {mmu_100ms_share} of any 100 ms]"
             "[, {mmu_1s_share} of any second]" },
    { "Reasons", "{counted_reasons}[{?any_compacting_collections}; {compacting_collections} compacted]" },
    { "Failures", "{failures}" },
    { "Stalls", "threads waited {stall_ms} for the collector in {stalls} stalls; the longest took "
                "{max_stall_ms}" },
    { "Safepoints", "[{at_least}]{safepoints} of all kinds, which stopped it for {safepoint_ms}"
                    "[; the slowest to reach took {max_time_to_safepoint_ms}]" },
    { "Snapshots", "{?any_snapshot_pauses}paused it for {snapshot_pause_ms} "
                   "besides" },
    { "Allocated", "[{about}]{allocated_bytes}[, {allocated_per_second_bytes}/s]"
                   "[; promoted {promoted_bytes}, {promoted_per_second_bytes}/s]" },
    { "Batches", "{batched_share} of the bytes were taken in batches and dealt out by the program, "
                 "so only the site that asked for each batch is known" },
    { "Heap", "{peak_heap_bytes} at most, {final_heap_bytes} after the last collection"
              "[; limit {heap_limit_bytes}][{?any_free_gaps}; {free_gap_bytes} free in {free_gaps} gaps]" },
    { "Large", "{?any_peak_large_bytes}{peak_large_bytes} of large objects at most" },
    { "Outside", "{?any_peak_outside_bytes}the heap, {peak_outside_bytes} at most[ ({outside_space})]" },
    { "Pinned", "{?any_pinning}[{peak_pinned_heap_bytes} in the pinned heap at most; ]"
                "most objects pinned at once: {peak_pinned_objects}" },
    { "Committed", "{peak_committed_bytes} at most; {commit_bytes} taken and {decommit_bytes} given back" },
    { "Memory", "{peak_resident_bytes} resident at most"
                "[; its cgroup used {peak_cgroup_bytes} of {cgroup_limit_bytes}]"
                "[; load reached {peak_load_share}]" },
    { "Mappings", "{?any_memory_calls}{mapped_bytes} mapped, {unmapped_bytes} unmapped and "
                  "{discarded_bytes} discarded; calls: {memory_calls}" },
    { "Throttled", "{?any_throttled_ms}its cgroup was denied the CPU for {throttled_ms}" },
    { "Failed", "allocations out of memory: {failed_allocations}[; the first asked for "
                "{failed_bytes}][ of {failed_type}][ at {failed_site}]" },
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

/* Leaves `share` alone if no allocation was seen to come from a batch. */
static bool find_batched_share(const struct period *period, double *share, GError **error)
{
    const char *type = catalog_runtime(period->store, period->process)->conservative.batched_type;
    if (!type || !period_has(period, CAPABILITY_ALLOCATIONS))
        return true;

    g_autoptr(Profile) profile = profile_load(period, PROFILE_BY_TYPE, error);
    for (guint i = 0; profile && i < profile->entries->len; i++) {
        const struct profile_entry *entry =
            &g_array_index(profile->entries, struct profile_entry, i);
        if (g_strcmp0(entry->type_name, type) == 0)
            *share = (double)entry->sum.bytes / (double)profile->total.bytes;
    }
    return profile;
}

/* Adds what only the sentences need. */
static void add_wording(const struct period *period, const struct history *history,
                        const struct table *found, double batched_share, struct table *out)
{
    struct figures figures = figures_new();
    g_autofree char *ending = describe_ending(period, found);
    g_autofree char *reasons = summary_reasons(history, COLUMN_COUNT);
    const struct space *outside = spaces_with_role(&history->spaces, SPACE_ROLE_OUTSIDE);
#define NUMBER(name) cell_number(table_get(found, 0, name))

    figures_put_row(&figures, found);
    for (size_t i = 0; i < found->column_count; i++) {
        g_autofree char *name = g_strconcat("any_", found->columns[i].name, NULL);
        figures_put(&figures, name, COLUMN_FLAG, if_positive(cell_number(table_row(found, 0)[i])));
    }
    figures_put(&figures, "ending", COLUMN_TEXT, cell_text(ending));
    figures_put(&figures, "counted_reasons", COLUMN_TEXT, cell_text(reasons));
    figures_put(&figures, "batched_share", COLUMN_SHARE, cell_real(batched_share));
    figures_put(&figures, "outside_space", COLUMN_TEXT, cell_text(outside ? outside->name : NULL));
    figures_put(&figures, "about", COLUMN_TEXT,
                cell_text(NUMBER("allocated_is_exact") ? NULL : "about "));
    figures_put(&figures, "at_least", COLUMN_TEXT,
                cell_text(period_has(period, CAPABILITY_SAFEPOINTS) ? NULL : "at least "));
    figures_put(&figures, "any_pinning", COLUMN_FLAG,
                if_positive(NUMBER("peak_pinned_heap_bytes") + NUMBER("pinned_handles")));
    figures_put(&figures, "any_marks", COLUMN_FLAG,
                if_positive(NUMBER("markers") + NUMBER("spans")));
    figures_put(&figures, "any_finalization", COLUMN_FLAG,
                if_positive(NUMBER("finalizers_queued") + NUMBER("finalizers_run") +
                            NUMBER("finalizers_suppressed")));
    figures_finish(&figures, out);
}

bool summary_sentences_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = { { .name = "subject", .kind = COLUMN_TEXT },
                                             { .name = "sentence", .kind = COLUMN_PROSE } };
    g_autoptr(Table) found = table_new(1);
    g_autoptr(Table) worded = table_new(1);

    const struct history *history =
        summary_figures_table(period, found, error) ? history_of(period, error) : NULL;
    double batched_share = NAN;
    if (!history || !find_batched_share(period, &batched_share, error))
        return false;
    add_wording(period, history, found, batched_share, worded);
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *sentence = sentence_from(lines[i][1], worded);
        if (sentence)
            TABLE_ADD(out, cell_text(lines[i][0]), cell_text(sentence));
    }
    return true;
}

bool summary_lines_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column column = { .name = "line", .kind = COLUMN_PROSE, .heading = "" };
    g_autoptr(Table) sentences = table_new(TABLE_UNLIMITED);

    if (!summary_sentences_table(period, sentences, error))
        return false;
    table_set_columns(out, &column, 1);
    for (size_t row = 0; row < sentences->row_count; row++) {
        g_autofree char *line =
            g_strdup_printf("%-10s %s", table_get(sentences, row, "subject").text,
                            table_get(sentences, row, "sentence").text);
        TABLE_ADD(out, cell_text(line));
    }
    return true;
}
