#include "analyzer/present/report_page.h"

#include "analyzer/analysis/timeline/allocations.h"
#include "analyzer/analysis/timeline/blame.h"
#include "analyzer/analysis/timeline/longest_pauses.h"
#include "analyzer/analysis/timeline/old_objects.h"
#include "analyzer/analysis/timeline/pauses.h"
#include "analyzer/analysis/timeline/summary.h"
#include "analyzer/analysis/timeline/waits.h"
#include "analyzer/analysis/together.h"
#include "analyzer/base/progress.h"
#include "analyzer/present/baseline.h"
#include "analyzer/present/coverage.h"
#include "analyzer/present/sections.h"

#define MOST_ROWS 200

static const struct {
    const char *name, *capability;
    bool (*fill)(const struct period *period, struct table *out, GError **error);
} tables[] = {
    { "summary", NULL, summary_sentences_table },
    { "generations", CAPABILITY_COLLECTIONS, pauses_generations_table },
    { "longest", CAPABILITY_COLLECTIONS, longest_pauses_table },
    { "reasons", CAPABILITY_COLLECTIONS, blame_reasons_table },
    { "phases", CAPABILITY_COLLECTIONS, blame_phases_table },
    { "fields", CAPABILITY_BLAME, blame_fields_table },
    { "pins", CAPABILITY_BLAME, blame_pins_table },
    { "callers", CAPABILITY_COLLECTIONS, blame_callers_table },
    { "finalizers", CAPABILITY_FINALIZERS, blame_finalizers_table },
    { "spans", CAPABILITY_MARKERS, pauses_spans_table },
    { "safepoints", CAPABILITY_COLLECTIONS, waits_safepoints_table },
    { "stalls", CAPABILITY_COLLECTIONS, waits_stalls_table },
    { "sites", CAPABILITY_ALLOCATIONS, allocations_sites_table },
    { "old_objects", CAPABILITY_OLD_OBJECTS, old_objects_table },
};

/* The slowest come first. The tables follow these. */
enum part { PART_HEAP, PART_FINDINGS, PART_TIMELINE, PART_FLAME_GRAPH, PART_FIRST_TABLE };

struct page_report {
    struct heap *heap;
    const struct scope *earlier_dump; /* may be NULL */
    bool links;
    struct period period; /* if there is a timeline */
    struct page *parts[PART_FIRST_TABLE + G_N_ELEMENTS(tables)];
};

static bool make_part(size_t part, const struct scope *scope, void *context, GError **error)
{
    struct page_report *report = context;
    struct page *page = report->parts[part] = page_new();
    g_autoptr(Table) table = table_new(MOST_ROWS);
    struct period period = report->period;
    period.store = scope->store;

    switch (part) {
    case PART_HEAP:
        return !report->heap || (section_add_heap(page, report->heap, report->links, error) &&
                                 section_add_segment_map(page, report->heap, error));
    case PART_FINDINGS:
        return section_add_findings(page, scope, report->earlier_dump, error);
    case PART_TIMELINE:
        return section_add_timeline(page, &period, error);
    case PART_FLAME_GRAPH:
        return !period_has(&period, CAPABILITY_ALLOCATIONS) ||
               section_add_flame_graph(page, &period, error);
    default:
        part -= PART_FIRST_TABLE;
        if ((!tables[part].capability || period_has(&period, tables[part].capability)) &&
            !tables[part].fill(&period, table, error))
            return false;
        page_add_table(page, tables[part].name, table);
        return true;
    }
}

struct page *report_page(const struct scope *scope, const struct scope *baseline, struct heap *heap,
                         bool links, GError **error)
{
    g_autoptr(Page) page = page_new();
    g_autofree char *title = g_path_get_basename(scope->store->name);
    page_add_text(page, "title", title);

    if (baseline && !baseline_add_to_page(page, baseline, scope, error))
        return NULL;

    /* Both halves are about the same process. A dump has no timeline, but a log that was imported
     * with it may have one. */
    struct scope timeline = *scope;
    if (heap && process_has_timeline(scope->store, heap->process))
        timeline.process = heap->process;
    const char *capability = process_timeline_capability(scope->store, timeline.process);
    bool heap_alone = heap && !process_has_timeline(scope->store, timeline.process);
    if (heap_alone)
        timeline.process = heap->process;
    struct page_report report = { .heap = heap, .links = links };
    report.earlier_dump = baseline && !baseline_is_run(baseline, scope) ? baseline : NULL;
    size_t count = heap_alone ? PART_TIMELINE : G_N_ELEMENTS(report.parts);

    progress_begin("Making the report", 0);
    bool ok = (heap_alone ||
               period_open(&timeline, capability, page_remarks(page), &report.period, error)) &&
              ask_together(&timeline, count, make_part, &report, error);
    progress_end();
    g_autofree char *covered =
        ok ? describe_coverage(scope, heap_alone ? NULL : &report.period, heap) : NULL;
    if (covered)
        page_add_text(page, "covers", covered);
    for (size_t part = 0; part < count; part++) {
        if (ok)
            page_add_all(page, report.parts[part]);
        page_free(report.parts[part]);
    }
    return ok ? g_steal_pointer(&page) : NULL;
}

bool report_has_heap(const struct scope *scope)
{
    return scope->snapshot || catalog_has_capability(scope->store, scope->process, CAPABILITY_HEAP);
}

bool report_open_heap(const struct scope *scope, struct table *remarks, struct heap **heap,
                      GError **error)
{
    bool wanted = report_has_heap(scope);
    *heap = wanted ? heap_open(scope, remarks, error) : NULL;
    return *heap || !wanted;
}
