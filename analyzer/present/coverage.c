#include "analyzer/present/coverage.h"

char *describe_coverage(const struct scope *scope, const struct period *period,
                        const struct heap *heap)
{
    bool is_partial = period && !period->whole;
    if (!is_partial && !(heap && scope->snapshot))
        return NULL;

    GString *text = g_string_new(NULL);
    if (is_partial)
        g_string_append_printf(text, "This report covers only %.3f s to %.3f s of the run. ",
                               (double)period->from_ns / 1e9, (double)period->to_ns / 1e9);
    else if (period)
        g_string_append(text, "This report covers the whole run. ");
    if (is_partial && period_has(period, CAPABILITY_FINALIZERS))
        g_string_append(text, "Finalizers are still counted over all of it. ");
    if (heap) {
        int64_t taken_ns = heap->info.time_ns;
        g_string_append_printf(text, "The heap is that of snapshot %" G_GINT64_FORMAT,
                               heap->number);
        if (period && taken_ns > 0)
            g_string_append_printf(text, ", taken at %.3f s", (double)taken_ns / 1e9);
        if (is_partial && taken_ns > 0 && (taken_ns < period->from_ns || taken_ns > period->to_ns))
            g_string_append(text, ", which is outside that stretch");
        g_string_append_c(text, '.');
    }
    return g_strchomp(g_string_free(text, false));
}
