#include "analyzer/analysis/causes/leaks.h"
#include "analyzer/analysis/heap/types.h"
#include "analyzer/analysis/timeline/allocations.h"
#include "analyzer/analysis/timeline/blame.h"
#include "analyzer/analysis/timeline/pauses.h"
#include "analyzer/analysis/timeline/summary.h"
#include "analyzer/analysis/together.h"
#include "analyzer/cli/raw_option.h"
#include "analyzer/cli/report_html.h"
#include "analyzer/cli/sections.h"
#include "analyzer/present/baseline.h"
#include "analyzer/present/coverage.h"
#include "analyzer/rules/doctor.h"

enum { TYPES_ALONE = 12, TYPES_AFTER_TIMELINE = 4, SUSPECTS = 2, FINDINGS = 3 };

static char *baseline;

static const struct {
    struct report_section section;
    uint64_t glimpse;
} sections[] = {
    { { "generations", NULL, CAPABILITY_COLLECTIONS, pauses_generations_table }, 0 },
    { { "phases", "Longest phases (gcscope pauses)", CAPABILITY_COLLECTIONS, blame_phases_table },
      3 },
    { { "fields", "Old fields that point to young objects", CAPABILITY_BLAME, blame_fields_table },
      1 },
    { { "pins", "Worst pins (gcscope pauses)", CAPABILITY_BLAME, blame_pins_table }, 1 },
    { { "sites", "Most allocated (gcscope allocations)", CAPABILITY_ALLOCATIONS,
        allocations_sites_table },
      4 },
};

static bool write_page(struct invocation *call, GError **error)
{
    if (call->style.format != OUTPUT_TEXT)
        return FAIL(error, "-o writes a page; for JSON or CSV, leave it out and redirect stdout");
    if (!cli_check_output_name(call, "an HTML page", ".html .htm", error))
        return false;
    const struct scope *scope = cli_open(call, call->arguments[0], error), *earlier = NULL;
    if (!scope || (baseline && !(earlier = cli_open(call, baseline, error))))
        return false;
    g_autoptr(GBytes) html = cli_report_html(call, scope, earlier, false, error);
    return html &&
           cli_write_output(call, g_bytes_get_data(html, NULL), g_bytes_get_size(html), error);
}

/* The slowest come first. The sections follow these. */
enum part { PART_FINDINGS, PART_HEAP, PART_SUMMARY, PART_FIRST_SECTION };

struct text_report {
    const struct invocation *call;
    bool has_timeline, has_heap;
    struct period period;
    int64_t snapshot;
    char *covered; /* what part of the file this is about; NULL if it is all of it */
    struct table *findings, *summary, *types, *leaks, *sections[G_N_ELEMENTS(sections)];
};

static bool fill_findings(struct text_report *report, const struct scope *scope, GError **error)
{
    return (report->call->style.format == OUTPUT_TEXT
                ? doctor_findings_text
                : doctor_findings_table)(scope, report->findings, error);
}

static bool fill_heap(struct text_report *report, const struct scope *scope, GError **error)
{
    g_autoptr(Heap) heap = heap_open(scope, report->types, error);
    if (!heap)
        return false;
    report->snapshot = heap->number;
    report->covered = describe_coverage(scope, report->has_timeline ? &report->period : NULL, heap);
    return heap_types_table(heap, NULL, TYPES_BY_BYTES, report->types, error) &&
           (report->call->style.format == OUTPUT_CSV ||
            heap_leaks_table(heap, report->leaks, error));
}

static bool fill_part(size_t part, const struct scope *scope, void *context, GError **error)
{
    struct text_report *report = context;
    enum output_format format = report->call->style.format;
    struct period period = report->period;
    period.store = scope->store;

    switch (part) {
    case PART_FINDINGS:
        return format == OUTPUT_CSV || fill_findings(report, scope, error);
    case PART_HEAP:
        return !report->has_heap || fill_heap(report, scope, error);
    case PART_SUMMARY:
        return (format == OUTPUT_TEXT ? summary_lines_table
                                      : summary_figures_table)(&period, report->summary, error);
    default:
        part -= PART_FIRST_SECTION;
        return cli_fill_section(report->call, &period, &sections[part].section,
                                report->sections[part], error);
    }
}

/* A dump that was imported with a log is a process of its own, which has no timeline. */
static bool has_dump_beside(const struct scope *scope)
{
    int64_t process;
    return scope_pick_process(scope, CAPABILITY_HEAP, "heap", NULL, &process, NULL) &&
           !process_has_timeline(scope->store, process);
}

/* Narrows the scope to the process that it reports on. */
static bool fill_report(struct text_report *report, struct scope *scope, GError **error)
{
    const struct invocation *call = report->call;
    report->has_timeline = process_has_timeline(scope->store, scope->process);
    report->findings = cli_begin_section(call, FINDINGS);
    report->summary = cli_begin_section(call, 0);
    report->types =
        cli_begin_section(call, report->has_timeline ? TYPES_AFTER_TIMELINE : TYPES_ALONE);
    report->leaks = cli_begin_section(call, SUSPECTS);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        report->sections[i] = cli_begin_section(call, sections[i].glimpse);

    if (report->has_timeline) {
        if (!period_open(scope, process_timeline_capability(scope->store, scope->process),
                         report->summary, &report->period, error))
            return false;
        if (!has_dump_beside(scope))
            scope->process = report->period.process;
    }
    report->has_heap = !report->has_timeline ||
                       catalog_has_capability(scope->store, scope->process, CAPABILITY_HEAP);
    if (!report->has_heap)
        report->covered = describe_coverage(scope, &report->period, NULL);
    return ask_together(
        scope, report->has_timeline ? PART_FIRST_SECTION + G_N_ELEMENTS(sections) : PART_SUMMARY,
        fill_part, report, error);
}

/* A finding shows one suspect's path, so a lone suspect need not show it again. */
static void spare_repeated_steps(const struct text_report *report)
{
    bool has_steps = false;
    for (size_t row = 0; row < report->findings->row_count; row++) {
        const char *holder = table_get(report->findings, row, "holder").text;
        has_steps |= report->leaks->row_count == 1 && holder &&
                     g_strcmp0(holder, table_get(report->leaks, 0, "held_by").text) == 0;
    }
    for (size_t i = 0; has_steps && i < report->leaks->column_count; i++)
        report->leaks->columns[i].data_only |= report->leaks->columns[i].kind == COLUMN_STEPS;
}

/* People read the findings first. In JSON the first table is "rows", and that is the summary. */
static void write_report(struct invocation *call, const struct text_report *report)
{
    g_autofree char *types_title =
        g_strdup_printf("In snapshot %" G_GINT64_FORMAT " (gcscope types)", report->snapshot);
    if (report->covered)
        table_note(report->has_timeline ? report->summary : report->types, "%s", report->covered);
    if (call->style.format == OUTPUT_TEXT) {
        spare_repeated_steps(report);
        if (report->findings->columns)
            cli_add_table(call, "findings", report->findings);
    }
    if (report->has_timeline) {
        cli_add_table(call, "summary", report->summary);
        for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
            cli_end_section(call, sections[i].section.name, sections[i].section.title,
                            report->sections[i]);
        cli_end_section(call, "types", types_title, report->types);
    } else {
        cli_add_table(call, "types", report->types);
    }
    cli_end_section(call, "leaks", "Leak suspects (gcscope leaks)", report->leaks);
    if (call->style.format != OUTPUT_TEXT)
        cli_end_section(call, "findings", NULL, report->findings);
}

/* As text, JSON or CSV, a report with a baseline is the comparison alone. */
static bool write_comparison(struct invocation *call, const struct scope *scope, GError **error)
{
    const struct scope *earlier = cli_open(call, baseline, error);
    g_autoptr(Table) figures = table_new(TABLE_UNLIMITED);
    g_autoptr(Table) settings = table_new(TABLE_UNLIMITED);
    g_autoptr(Table) growth = cli_begin_section(call, TYPES_ALONE);
    if (!earlier || !baseline_compare(earlier, scope, figures, settings, growth, error))
        return false;

    if (figures->columns) {
        cli_add_table(call, "comparison", figures);
        cli_end_section(call, "settings", "Settings that differ", settings);
        cli_end_section(call, "growth", "What changed in the heap (gcscope diff)", growth);
    } else {
        cli_add_table(call, "growth", growth);
    }
    return true;
}

static bool run(struct invocation *call, GError **error)
{
    if (call->output_path)
        return write_page(call, error);
    struct scope *scope = cli_open(call, call->arguments[0], error);
    if (!scope)
        return false;

    if (baseline)
        return write_comparison(call, scope, error);

    struct text_report report = { .call = call };
    bool ok = fill_report(&report, scope, error);
    if (ok)
        write_report(call, &report);
    g_free(report.covered);
    table_free(report.findings);
    table_free(report.summary);
    table_free(report.types);
    table_free(report.leaks);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        table_free(report.sections[i]);
    return ok;
}

static const GOptionEntry options[] = {
    { "baseline", 0, 0, G_OPTION_ARG_FILENAME, &baseline, "An earlier run or dump to compare with",
      "FILE" },
    RAW_OPTION,
    { 0 },
};

const struct command command_report = {
    .name = "report",
    .usage = "FILE [-o FILE.html]",
    .summary = "Sum up pauses, allocation and the heap on one screen, or as a page",
    .example = "gcscope report run.gcs\n"
               "gcscope report run.gcs -o report.html\n"
               "gcscope report run.gcs --baseline release.gcs -o change.html",
    .takes = TAKES_TABLE | TAKES_PROCESS | TAKES_TIME | TAKES_OUTPUT,
    .min_arguments = 1,
    .max_arguments = 1,
    .options = options,
    .run = run,
};
