#include "analyzer/present/baseline.h"

#include "analyzer/analysis/heap/diff.h"
#include "analyzer/analysis/timeline/comparison.h"
#include "analyzer/present/sections.h"

#define MOST_TYPES 200

static bool both_have(const struct scope *one, const struct scope *other, const char *capability)
{
    return catalog_has_capability(one->store, one->process, capability) &&
           catalog_has_capability(other->store, other->process, capability);
}

bool baseline_is_run(const struct scope *baseline, const struct scope *scope)
{
    return both_have(baseline, scope, CAPABILITY_COLLECTIONS);
}

static bool compare_runs(const struct scope *baseline, const struct scope *scope,
                         struct table *figures, struct table *settings, GError **error)
{
    struct period before, after;
    return period_open(baseline, CAPABILITY_COLLECTIONS, figures, &before, error) &&
           period_open(scope, CAPABILITY_COLLECTIONS, figures, &after, error) &&
           comparison_figures_table(&before, &after, figures, error) &&
           comparison_settings_table(&before, &after, settings, error);
}

/* The same program may have been run on two runtimes, whose types have nothing in common. */
static bool compare_heaps(const struct scope *baseline, const struct scope *scope, bool are_runs,
                          struct table *growth, GError **error)
{
    g_autoptr(Heap) before = heap_open(baseline, growth, error);
    g_autoptr(Heap) after = before ? heap_open(scope, growth, error) : NULL;
    if (!after)
        return false;
    return (are_runs && before->runtime != after->runtime) ||
           (heap_check_pair(before, after, are_runs ? NULL : growth, error) &&
            heap_diff_table(before, after, DIFF_BY_TYPE, growth, error));
}

bool baseline_compare(const struct scope *baseline, const struct scope *scope,
                      struct table *figures, struct table *settings, struct table *growth,
                      GError **error)
{
    bool are_runs = baseline_is_run(baseline, scope);
    bool are_heaps = both_have(baseline, scope, CAPABILITY_HEAP);
    if (!are_runs && !are_heaps)
        return FAIL(error, "%s and %s cannot be compared: both need collections, or both a heap",
                    baseline->store->name, scope->store->name);
    return (!are_runs || compare_runs(baseline, scope, figures, settings, error)) &&
           (!are_heaps || compare_heaps(baseline, scope, are_runs, growth, error));
}

bool baseline_add_to_page(struct page *page, const struct scope *baseline,
                          const struct scope *scope, GError **error)
{
    g_autoptr(Table) figures = table_new(TABLE_UNLIMITED);
    g_autoptr(Table) settings = table_new(TABLE_UNLIMITED);
    g_autoptr(Table) growth = table_new(MOST_TYPES);
    g_autoptr(Page) earlier = page_new();
    struct period period;

    if (!baseline_compare(baseline, scope, figures, settings, growth, error))
        return false;
    if (figures->columns && !(period_open(baseline, CAPABILITY_COLLECTIONS, NULL, &period, error) &&
                              section_add_findings(earlier, baseline, NULL, error) &&
                              section_add_timeline(earlier, &period, error)))
        return false;
    g_autofree char *title = g_path_get_basename(baseline->store->name);
    page_add_text(earlier, "title", title);
    page_add_page(page, "baseline", earlier);
    page_add_table(page, "comparison", figures);
    page_add_table(page, "settings", settings);
    page_add_table(page, "growth", growth);
    return true;
}
