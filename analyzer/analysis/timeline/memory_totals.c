#include "analyzer/analysis/timeline/memory_totals.h"

/* A limit below this is a runtime's way of saying that it has none. */
#define LEAST_REAL_LIMIT_BYTES 1000000

bool memory_totals_of(const struct period *period, struct memory_totals *totals, GError **error)
{
    const struct memory_sample_list *samples = read_memory_samples(period, error);
    const struct memory_load_list *loads = read_memory_loads(period, error);
    struct sums throttled_ns = { 0 }, page_faults = { 0 };

    *totals = (struct memory_totals){ .peak_load_share = NAN, .least_load_limit_bytes = NAN };
    for (EACH_ROW(sample, samples)) {
        totals->samples++;
        sums_take(&totals->resident_bytes, sample->resident_bytes);
        sums_take(&totals->cgroup_bytes, sample->cgroup_bytes);
        sums_take(&totals->cgroup_limit_bytes, sample->limit_bytes);
        sums_take(&throttled_ns, sample->throttled_ns);
        sums_take(&page_faults, sample->page_faults);
    }
    totals->throttled_ns = sums_range(throttled_ns);
    totals->page_faults = sums_range(page_faults);
    for (EACH_ROW(load, loads)) {
        double limit_bytes = (double)load->limit_bytes;
        if (limit_bytes > 0)
            totals->peak_load_share =
                fmax(totals->peak_load_share, figure_of(load->used_bytes) / limit_bytes);
        if (limit_bytes > LEAST_REAL_LIMIT_BYTES)
            totals->least_load_limit_bytes = fmin(totals->least_load_limit_bytes, limit_bytes);
    }
    return samples && loads;
}

struct matching {
    const struct kernel_pause *next, *end;
    struct kernel_totals *totals;
};

/* Both kinds of row are in order of time. */
static bool match_pauses(const struct pause *pauses, size_t count, void *context)
{
    struct matching *matching = context;
    struct kernel_totals *totals = matching->totals;

    for (const struct pause *pause = pauses; pause < pauses + count; pause++) {
        while (matching->next < matching->end && matching->next->start_ns < pause->start_ns)
            matching->next++;
        if (matching->next == matching->end)
            return false;
        if (matching->next->start_ns != pause->start_ns || pause_is_for_snapshot(pause))
            continue;
        const struct pause_cost *cost = &matching->next->cost;
        sums_take(&totals->watched_ns, pause->duration_ns);
        sums_take(&totals->cpu_ns, cost->cpu_ns);
        sums_take(&totals->runqueue_ns, cost->runqueue_ns);
        sums_take(&totals->blocked_ns, cost->blocked_ns);
        sums_take(&totals->page_faults, cost->page_faults);
        sums_take(&totals->major_faults, cost->major_faults);
        totals->blocked_after_suspension_ns +=
            (double)MAX(cost->blocked_ns - MAX(pause->suspend_ns, 0), 0);
    }
    return true;
}

bool kernel_totals_of(const struct period *period, struct kernel_totals *totals, GError **error)
{
    const struct kernel_pause_list *watched = read_kernel_pauses(period, error);

    *totals = (struct kernel_totals){ 0 };
    if (!watched || watched->count == 0)
        return watched;
    struct matching matching = { watched->rows, watched->rows + watched->count, totals };
    return visit_pauses(period, match_pauses, &matching, error);
}

static bool add_calls(const struct mapping_call *calls, size_t count, void *context)
{
    struct mapping_totals *totals = context;

    for (const struct mapping_call *call = calls; call < calls + count; call++) {
        double bytes = (double)MAX(call->bytes, 0);
        totals->calls++;
        totals->mapped_bytes += g_strcmp0(call->effect, "commit") == 0 ? bytes : 0;
        totals->unmapped_bytes += g_strcmp0(call->effect, "release") == 0 ? bytes : 0;
        totals->discarded_bytes += g_strcmp0(call->effect, "decommit") == 0 ? bytes : 0;
    }
    return true;
}

bool mapping_totals_of(const struct period *period, struct mapping_totals *totals, GError **error)
{
    *totals = (struct mapping_totals){ 0 };
    return visit_mapping_calls(period, add_calls, totals, error);
}
