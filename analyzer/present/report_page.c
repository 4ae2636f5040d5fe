#include "analyzer/present/report_page.h"

#include "analyzer/analysis/timeline/allocations.h"
#include "analyzer/analysis/timeline/blame.h"
#include "analyzer/analysis/timeline/collections.h"
#include "analyzer/analysis/timeline/pauses.h"
#include "analyzer/analysis/timeline/summary.h"
#include "analyzer/base/progress.h"
#include "analyzer/present/sections.h"
#include "analyzer/rules/doctor.h"

#define MOST_ROWS 200

static bool sites_table(const struct period *period, struct table *out, GError **error)
{
    return allocations_table(period, PROFILE_BY_SITE, out, error);
}

static bool longest_table(const struct period *period, struct table *out, GError **error)
{
    return collections_table(period, COLLECTIONS_BY_PAUSE, out, error);
}

static const struct {
    const char *name, *capability;
    bool (*fill)(const struct period *period, struct table *out, GError **error);
} tables[] = {
    { "summary", CAPABILITY_EVENTS, summary_lines_table },
    { "generations", CAPABILITY_COLLECTIONS, pauses_generations_table },
    { "longest", CAPABILITY_COLLECTIONS, longest_table },
    { "reasons", CAPABILITY_COLLECTIONS, blame_reasons_table },
    { "phases", CAPABILITY_COLLECTIONS, blame_phases_table },
    { "fields", CAPABILITY_BLAME, blame_fields_table },
    { "pins", CAPABILITY_BLAME, blame_pins_table },
    { "callers", CAPABILITY_COLLECTIONS, blame_callers_table },
    { "finalizers", CAPABILITY_FINALIZERS, blame_finalizers_table },
    { "spans", CAPABILITY_MARKERS, pauses_spans_table },
    { "sites", CAPABILITY_ALLOCATIONS, sites_table },
};

static bool add_period(struct page *page, const struct scope *scope, GError **error)
{
    struct period period;
    if (!period_open(scope, CAPABILITY_EVENTS, page_remarks(page), &period, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_autoptr(Table) table = table_new(MOST_ROWS);
        if (period_has(&period, tables[i].capability) && !tables[i].fill(&period, table, error))
            return false;
        page_add_table(page, tables[i].name, table);
    }
    return section_add_timeline(page, &period, error) &&
           (!period_has(&period, CAPABILITY_ALLOCATIONS) ||
            section_add_flame_graph(page, &period, error));
}

static bool add_findings(struct page *page, const struct scope *scope, GError **error)
{
    g_autoptr(Table) table = table_new(MOST_ROWS);
    bool ok = doctor_findings_table(scope, table, error);
    page_add_table(page, "findings", table);
    return ok;
}

struct page *report_page(const struct scope *scope, struct heap *heap, bool links, GError **error)
{
    g_autoptr(Page) page = page_new();
    g_autofree char *title = g_path_get_basename(scope->store->name);
    page_add_text(page, "title", title);

    /* Both halves are about the same process. */
    struct scope timeline = *scope;
    timeline.process = heap ? heap->process : scope->process;
    bool has_timeline = catalog_has_capability(scope->store, timeline.process, CAPABILITY_EVENTS);

    progress_begin("Making the report", 0);
    bool ok = add_findings(page, &timeline, error) &&
              ((heap && !has_timeline) || add_period(page, &timeline, error)) &&
              (!heap || (section_add_heap(page, heap, links, error) &&
                         section_add_segment_map(page, heap, error)));
    progress_end();
    return ok ? g_steal_pointer(&page) : NULL;
}

bool report_open_heap(const struct scope *scope, struct table *remarks, struct heap **heap,
                      GError **error)
{
    bool wanted =
        scope->snapshot || catalog_has_capability(scope->store, scope->process, CAPABILITY_HEAP);
    *heap = wanted ? heap_open(scope, remarks, error) : NULL;
    return *heap || !wanted;
}
