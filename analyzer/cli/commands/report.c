#include "analyzer/analysis/heap/leaks.h"
#include "analyzer/analysis/heap/types.h"
#include "analyzer/analysis/timeline/allocations.h"
#include "analyzer/analysis/timeline/blame.h"
#include "analyzer/analysis/timeline/pauses.h"
#include "analyzer/analysis/timeline/summary.h"
#include "analyzer/cli/report_html.h"
#include "analyzer/cli/sections.h"
#include "analyzer/rules/doctor.h"

enum { TYPES_ALONE = 12, TYPES_AFTER_TIMELINE = 4, SUSPECTS = 2, FINDINGS = 3 };

static bool sites_table(const struct period *period, struct table *out, GError **error)
{
    return allocations_table(period, PROFILE_BY_SITE, out, error);
}

static const struct {
    struct section section;
    uint64_t glimpse;
} parts[] = {
    { { "generations", NULL, CAPABILITY_COLLECTIONS, pauses_generations_table }, 0 },
    { { "phases", "Longest phases (gcscope pauses)", CAPABILITY_COLLECTIONS, blame_phases_table },
      3 },
    { { "fields", "Old fields that point to young objects", CAPABILITY_BLAME, blame_fields_table },
      1 },
    { { "pins", "Pins that strand most", CAPABILITY_BLAME, blame_pins_table }, 1 },
    { { "sites", "Most allocated (gcscope allocations)", CAPABILITY_ALLOCATIONS, sites_table }, 4 },
};

/* Narrows the scope to the process that it reports on. */
static bool report_timeline(struct invocation *call, struct scope *scope, const char *capability,
                            GError **error)
{
    struct table *out = cli_table(call, "summary", NULL);
    struct period period;

    if (!period_open(scope, capability, out, &period, error) ||
        !(call->style.format == OUTPUT_TEXT ? summary_lines_table
                                            : summary_figures_table)(&period, out, error))
        return false;
    scope->process = period.process;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (!cli_add_section(call, &period, &parts[i].section, parts[i].glimpse, error))
            return false;
    }
    return true;
}

static bool write_page(struct invocation *call, GError **error)
{
    if (call->style.format != OUTPUT_TEXT)
        return FAIL(error, "-o writes a page; for JSON or CSV, leave it out and redirect stdout");
    g_autoptr(Heap) heap = NULL;
    g_autoptr(GBytes) html = cli_report_html(call, false, &heap, error);
    return html &&
           cli_write_output(call, g_bytes_get_data(html, NULL), g_bytes_get_size(html), error);
}

static bool report_heap(struct invocation *call, const struct scope *scope, bool alone,
                        GError **error)
{
    g_autoptr(Table) section = alone ? NULL : cli_begin_section(call, TYPES_AFTER_TIMELINE);
    struct table *types = alone ? cli_table(call, "types", NULL) : section;
    if (alone && call->style.format == OUTPUT_TEXT && types->limit != TABLE_UNLIMITED)
        types->limit = MIN(types->limit, TYPES_ALONE);
    g_autoptr(Heap) heap = heap_open(scope, types, error);
    if (!heap || !heap_types_table(heap, NULL, TYPES_BY_BYTES, types, error))
        return false;
    if (section) {
        g_autofree char *title =
            g_strdup_printf("In snapshot %" G_GINT64_FORMAT " (gcscope types)", heap->number);
        cli_end_section(call, "types", title, g_steal_pointer(&section));
    }

    section = cli_begin_section(call, SUSPECTS);
    if (!heap_leaks_table(heap, section, error))
        return false;
    cli_end_section(call, "leaks", "Leak suspects (gcscope leaks)", g_steal_pointer(&section));
    return true;
}

static bool report_findings(struct invocation *call, const struct scope *scope, GError **error)
{
    g_autoptr(Table) rows = cli_begin_section(call, FINDINGS);
    if (!doctor_findings_table(scope, rows, error))
        return false;
    /* One screen has no room for the remedies. */
    int advice = table_find_column(rows, "advice");
    if (advice >= 0)
        rows->columns[advice].data_only = true;
    cli_end_section(call, "findings", "Worst findings (gcscope doctor has the remedies)",
                    g_steal_pointer(&rows));
    return true;
}

static bool report_figures(struct invocation *call, struct scope *scope, GError **error)
{
    struct store *store = scope->store;
    bool events = catalog_has_capability(store, scope->process, CAPABILITY_EVENTS);

    if (!events && !catalog_has_capability(store, scope->process, CAPABILITY_COLLECTIONS))
        return report_heap(call, scope, true, error);
    return report_timeline(call, scope, events ? CAPABILITY_EVENTS : CAPABILITY_COLLECTIONS,
                           error) &&
           (!catalog_has_capability(store, scope->process, CAPABILITY_HEAP) ||
            report_heap(call, scope, false, error));
}

static bool run(struct invocation *call, GError **error)
{
    if (call->output_path)
        return write_page(call, error);
    struct scope *scope = cli_open(call, call->arguments[0], error);
    if (!scope)
        return false;

    /* People read the findings first. In JSON the first table is "rows", and that is the summary.
     */
    if (call->style.format == OUTPUT_TEXT)
        return report_findings(call, scope, error) && report_figures(call, scope, error);
    return report_figures(call, scope, error) &&
           (call->style.format == OUTPUT_CSV || report_findings(call, scope, error));
}

const struct command command_report = {
    .name = "report",
    .usage = "FILE [-o FILE.html]",
    .summary = "Sum up pauses, allocation and the heap on one screen, or as a page",
    .example = "gcscope report run.gcs\n"
               "gcscope report run.gcs -o report.html",
    .takes = TAKES_TABLE | TAKES_PROCESS | TAKES_TIME | TAKES_OUTPUT,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
