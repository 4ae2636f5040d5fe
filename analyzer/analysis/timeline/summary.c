#include "analyzer/analysis/timeline/summary.h"

#include "analyzer/analysis/timeline/figures.h"
#include "analyzer/analysis/timeline/history_groups.h"
#include "analyzer/analysis/timeline/history_totals.h"
#include "analyzer/analysis/timeline/pauses.h"
#include "analyzer/analysis/timeline/profile.h"
#include "analyzer/analysis/timeline/summary_details.h"
#include "analyzer/analysis/timeline/waits.h"
#include "analyzer/base/order.h"
#include "analyzer/model/timeline/facts.h"
#include "analyzer/store/processes.h"
#include "table/format.h"

#define MOST_FAILURES_NAMED 8

static bool put_process(struct figures *figures, const struct period *period, GError **error)
{
    const struct timeline_extent_list *extent = read_timeline_extent(period, error);
    int64_t server = period_fact(period, "server");
    struct process_entry process;

    if (!extent || !processes_get(period->store, period->process, &process, error))
        return false;
    figures->unknown = extent->count == 0;
    figures_put_text(figures, "program", process.info.name);
    figures_put_number(figures, "pid", figure_of(unless_zero(process.info.pid)));
    figures_put_text(figures, "runtime", process.info.runtime);
    figures_put_text(figures, "runtime_version", process.info.runtime_version);
    figures_put_text(figures, "mode", server == 1 ? "server" : server == 0 ? "workstation" : NULL);
    figures_put_number(figures, "exit_status", figure_of(process.exit_status));
    figures_put_number(figures, "exit_signal", figure_of(process.exit_signal));
    figures_put_time(figures, "elapsed_ms", period_length_ns(period));
    figures_put_number(figures, "events", extent->count ? figure_of(extent->rows->events) : NAN);
    figures_put_number(figures, "lost_events",
                       extent->count ? figure_of(extent->rows->lost_events) : NAN);
    figures_put_bytes(figures, "heap_limit_bytes",
                      figure_of(period_fact(period, "heap_limit_bytes")));
    figures->unknown = false;
    return true;
}

static void put_pauses(struct figures *figures, const struct period *period, struct stop_list stops,
                       struct pause_figures all, double known)
{
    static const struct {
        const char *name;
        int64_t ns;
    } windows[] = { { "mmu_1ms_share", 1000000 },
                    { "mmu_10ms_share", 10000000 },
                    { "mmu_100ms_share", 100000000 },
                    { "mmu_1s_share", 1000000000 } };
    double ms_if_any = all.count ? 1e-6 : NAN, length_ns = period_length_ns(period);

    known = period_fact(period, FACT_PAUSES_UNTOLD) > 0 ? NAN : known;
    figures_put(figures, "pauses", COLUMN_COUNT,
                isnan(known) ? cell_null() : cell_integer(all.count));
    figures_put(figures, "pause_ms", COLUMN_MS, cell_real(known * (double)all.total_ns / 1e6));
    figures_put(figures, "pause_share", COLUMN_SHARE,
                cell_real(known * (double)pauses_between(stops, period->from_ns, period->to_ns) /
                          length_ns));
    figures_put(figures, "p50_pause_ms", COLUMN_MS, cell_real((double)all.p50_ns * ms_if_any));
    figures_put(figures, "p99_pause_ms", COLUMN_MS, cell_real((double)all.p99_ns * ms_if_any));
    figures_put(figures, "max_pause_ms", COLUMN_MS, cell_real((double)all.max_ns * ms_if_any));
    known = isnan(length_ns) ? NAN : known;
    for (size_t i = 0; i < G_N_ELEMENTS(windows); i++)
        figures_put(figures, windows[i].name, COLUMN_SHARE,
                    cell_real(known * pauses_utilisation(stops, period->from_ns, period->to_ns,
                                                         windows[i].ns)));
}

/* Takes the rate between the first and the last reading of the counter to hold throughout. */
static int64_t allocated_by_readings(const struct period *period, const struct history *history,
                                     bool extrapolates)
{
    struct sums bytes = { 0 }, times_ns = { 0 };

    EACH_COLLECTION (history, collection) {
        sums_take(&bytes, collection->allocated_bytes);
        if (collection->allocated_bytes != UNRECORDED)
            sums_take(&times_ns, collection->start_ns);
    }
    double estimate = sums_range(bytes);
    if (extrapolates)
        estimate *= (double)(period->to_ns - period->from_ns) / sums_range(times_ns);
    /* A counter that started with the period has missed only what came after its last reading. */
    if (period->whole && period->from_ns == 0 && history->collections->count > 0 &&
        history->collections->rows[0].number == 0)
        estimate = sums_greatest(bytes);
    return estimate < GREATEST_FIGURE ? (int64_t)estimate : UNRECORDED;
}

/* What the counter gained within the period. It is taken to rise evenly between two readings. */
static double gained_within(const struct period *period, const struct history *history)
{
    const struct collection *previous = NULL;
    double bytes = 0;

    EACH_COLLECTION (history, collection) {
        if (collection->allocated_bytes == UNRECORDED || collection->start_ns == UNRECORDED)
            continue;
        if (previous && collection->start_ns > previous->start_ns) {
            int64_t within_ns =
                MIN(collection->start_ns, period->to_ns) - MAX(previous->start_ns, period->from_ns);
            bytes += (double)(collection->allocated_bytes - previous->allocated_bytes) *
                     (double)MAX(within_ns, 0) /
                     (double)(collection->start_ns - previous->start_ns);
        }
        previous = collection;
    }
    return bytes;
}

static bool is_mostly_arrays(const struct profile *profile)
{
    double bytes = 0;

    for (guint i = 0; i < profile->entries->len; i++) {
        const struct profile_entry *entry =
            &g_array_index(profile->entries, struct profile_entry, i);
        if (entry->type_name && g_str_has_suffix(entry->type_name, "[]"))
            bytes += (double)entry->sum.bytes;
    }
    return bytes > 0.9 * (double)profile->total.bytes;
}

/* Where the readings are the growth of a heap of regions, they include the ends of regions that
 * large arrays leave unused, which at worst doubles them. The samples are then right for the time
 * that they cover, and this corrects `bytes` by them. */
static bool leave_out_region_ends(const struct period *period, const struct history *history,
                                  const struct profile *profile, int64_t *bytes, GError **error)
{
    struct period sampled = *period;

    if (period_fact(period, FACT_REGION) <= 0 || !is_mostly_arrays(profile))
        return true;
    if (!profile_narrow_to_samples(&sampled, error))
        return false;
    double unused_bytes = gained_within(&sampled, history) - (double)profile->total.bytes;
    if (unused_bytes > 0 && unused_bytes <= (double)profile->total.bytes)
        *bytes -= (int64_t)unused_bytes;
    return true;
}

/* The runtime's counter is exact, but is read only at collections and at exit. Without a reading
 * at both ends of the period, samples say more; failing those, the readings inside it. */
static bool put_allocated(struct figures *figures, const struct period *period,
                          const struct history *history, GError **error)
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
        /* A sampler that began late, or was throttled near the end, has missed much. */
        int64_t by_readings = exact ? UNRECORDED : allocated_by_readings(period, history, false);
        if ((double)by_readings > 1.25 * (double)bytes) {
            bytes = by_readings;
            if (!leave_out_region_ends(period, history, profile, &bytes, error))
                return false;
        }
    } else {
        bytes = allocated_by_readings(period, history, true);
    }
    double seconds = period_length_ns(period) / 1e9;
    figures_put(figures, "allocated_bytes", COLUMN_BYTES,
                bytes < 0 ? cell_null() : cell_integer(bytes));
    figures_put(figures, "allocated_is_exact", COLUMN_FLAG,
                bytes < 0 ? cell_null() : cell_integer(exact));
    figures_put(figures, "allocated_per_second_bytes", COLUMN_BYTES,
                bytes < 0 || !(seconds > 0) ? cell_null()
                                            : cell_integer(llround((double)bytes / seconds)));
    return true;
}

static int commonest_first(const void *first, const void *second)
{
    const struct group_totals *a = first, *b = second;
    int order = COMPARE_DESCENDING(a->count - a->sequels, b->count - b->sequels);
    return order ? order : g_strcmp0(a->name, b->name);
}

char *summary_reasons(const struct history *history, enum column_kind counts)
{
    g_autoptr(GArray) reasons = history_reasons(history, true);
    g_autoptr(GString) text = g_string_new(NULL);

    g_array_sort(reasons, commonest_first);
    for (guint i = 0; i < reasons->len; i++) {
        struct group_totals reason = g_array_index(reasons, struct group_totals, i);
        if (!reason.name)
            continue;
        g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", reason.name,
                               format_cell(counts, cell_whole(reason.count - reason.sequels)).text);
        if (reason.sequels > 0)
            g_string_append_printf(text, " (%s collections)",
                                   format_cell(counts, cell_whole(reason.count)).text);
    }
    return text->len ? g_strdup(text->str) : NULL;
}

static void put_collections(struct figures *figures, const struct history *history, double known)
{
    struct sums compacting = { 0 }, induced = { 0 }, heap_bytes = { 0 }, pinned = { 0 };
    const struct collection *longest = NULL;
    int64_t final_bytes = UNRECORDED;

    EACH_COLLECTION (history, collection) {
        if (collection->compacted != UNRECORDED)
            sums_add(&compacting, collection->compacted > 0);
        if (collection->cause != CAUSE_UNKNOWN)
            sums_add(&induced, collection->cause == CAUSE_INDUCED);
        sums_take(&heap_bytes, history_size(collection->before_bytes, collection->after_bytes));
        sums_take(&pinned, collection->pinned_objects);
        if (collection->after_bytes != UNRECORDED)
            final_bytes = collection->after_bytes;
        if (collection->cause != CAUSE_SNAPSHOT &&
            (!longest || collection->pause_ns > longest->pause_ns))
            longest = collection;
    }
    figures_put_number(figures, "collections", known * (double)history->collections->count);
    figures_put_number(figures, "compacting_collections", sums_total(compacting));
    figures_put_number(figures, "induced_collections", sums_total(induced));
    figures_put_bytes(figures, "peak_heap_bytes", sums_greatest(heap_bytes));
    figures_put_number(figures, "peak_pinned_objects", sums_greatest(pinned));
    figures_put_bytes(figures, "final_heap_bytes", figure_of(final_bytes));
    figures_put_number(figures, "longest_collection", longest ? (double)longest->number : NAN);
    g_autofree char *reasons = summary_reasons(history, COLUMN_NUMBER);
    figures_put_text(figures, "reasons", reasons);
}

static void put_spaces(struct figures *figures, const struct period *period,
                       const struct role_totals *roles)
{
    struct sums promoted = { 0 };
    sums_add(&promoted, sums_total(roles[SPACE_ROLE_YOUNG].promoted_bytes));
    sums_add(&promoted, sums_total(roles[SPACE_ROLE_AGING].promoted_bytes));

    figures_put_bytes(figures, "peak_large_bytes",
                      sums_greatest(roles[SPACE_ROLE_LARGE].size_bytes));
    figures_put_bytes(figures, "peak_pinned_heap_bytes",
                      sums_greatest(roles[SPACE_ROLE_PINNED].size_bytes));
    figures_put_bytes(figures, "promoted_bytes", sums_total(promoted));
    figures_put_bytes(
        figures, "promoted_per_second_bytes",
        trunc(sums_total(promoted) * 1e9 / ((double)period->to_ns - (double)period->from_ns)));
}

static bool put_history(struct figures *figures, const struct period *period, GError **error)
{
    const struct history *history = history_of(period, error);
    GHashTable *phases = history ? history_phases(period, error) : NULL;
    const struct role_totals *roles = phases ? history_roles(period, error) : NULL;
    double known = period_has(period, CAPABILITY_COLLECTIONS) ? 1 : NAN;
    const struct pause_figures *pauses = roles ? pauses_figures_of(period, error) : NULL;
    if (!pauses)
        return false;

    put_pauses(figures, period, history->stops, pauses[PAUSES_ALL], known);
    if (!put_allocated(figures, period, history, error))
        return false;
    put_collections(figures, history, known);
    put_spaces(figures, period, roles);
    figures_put_number(figures, "snapshot_pauses", known * history->snapshot_ns.count);
    figures_put_time(figures, "snapshot_pause_ms", known * history->snapshot_ns.total);
    figures_put_time(figures, "profiling_ms", sums_total(history_phase(phases, "profile").ns));
    return true;
}

/* These come last, so that the columns before them keep their places. */
static bool put_collector(struct figures *figures, const struct period *period, GError **error)
{
    const struct history *history = history_of(period, error);
    const struct role_totals *roles = history ? history_roles(period, error) : NULL;
    g_autoptr(GString) failures = g_string_new(NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    if (!roles)
        return false;

    EACH_COLLECTION (history, collection) {
        if (collection->failure && names->len < MOST_FAILURES_NAMED &&
            !g_ptr_array_find(names, collection->failure, NULL))
            g_ptr_array_add(names, (char *)collection->failure);
    }
    for (guint i = 0; i < names->len; i++) {
        int64_t count = 0;
        EACH_COLLECTION (history, collection)
            count += collection->failure == names->pdata[i];
        g_string_append_printf(failures, "%s%s %" G_GINT64_FORMAT, i ? ", " : "",
                               (const char *)names->pdata[i], count);
    }
    figures_put_text(figures, "collector", period_setting(period, SETTING_COLLECTOR));
    figures_put_text(figures, "failures", failures->len ? failures->str : NULL);
    figures_put_bytes(figures, "peak_outside_bytes",
                      sums_greatest(roles[SPACE_ROLE_OUTSIDE].size_bytes));
    return waits_put_figures(figures, period, error);
}

bool summary_figures_table(const struct period *period, struct table *out, GError **error)
{
    struct figures figures = figures_new();
    bool ok = put_process(&figures, period, error) && put_history(&figures, period, error) &&
              summary_put_details(&figures, period, error) &&
              put_collector(&figures, period, error);

    figures_finish(&figures, out);
    return ok;
}
