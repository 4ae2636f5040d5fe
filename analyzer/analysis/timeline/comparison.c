#include "analyzer/analysis/timeline/comparison.h"

#include "analyzer/analysis/timeline/figures.h"
#include "analyzer/analysis/timeline/floor.h"
#include "analyzer/analysis/timeline/summary.h"
#include "analyzer/model/timeline/facts.h"
#include "table/format.h"

/* Two runs of one program with the same flags easily differ by this much. */
#define NOISE 0.10

enum judgement {
    NOT_JUDGED, /* it follows from the work done, or from the run's length */
    LESS_IS_BETTER,
    MORE_IS_BETTER,
    TOTAL, /* less is better, and it grows with the length of the run */
};

struct compared_figure {
    const char *name, *title;
    enum column_kind kind;
    enum judgement judgement;
    double least_change; /* a smaller one is never judged, however large its share */
};

static const struct compared_figure compared[] = {
    { "elapsed_ms", "Length of the run", COLUMN_MS, NOT_JUDGED, 0 },
    { "pause_share", "Share of the time paused", COLUMN_SHARE, LESS_IS_BETTER, 0.002 },
    { "max_pause_ms", "Longest pause", COLUMN_MS, LESS_IS_BETTER, 1 },
    { "p99_pause_ms", "99th percentile of pauses", COLUMN_MS, LESS_IS_BETTER, 1 },
    { "p50_pause_ms", "Median pause", COLUMN_MS, LESS_IS_BETTER, 0.5 },
    { "mmu_100ms_share", "Least share of any 100 ms spent running", COLUMN_SHARE, MORE_IS_BETTER,
      0.02 },
    { "pause_ms", "Time paused", COLUMN_MS, TOTAL, 1 },
    { "stalled_ms", "Time that threads stalled", COLUMN_MS, TOTAL, 1 },
    { "collections", "Collections", COLUMN_COUNT, NOT_JUDGED, 0 },
    { "full_collections", "Blocking collections of the whole heap", COLUMN_COUNT, TOTAL, 1 },
    { "allocated_per_second_bytes", "Allocated each second", COLUMN_BYTES, NOT_JUDGED, 0 },
    { "promoted_per_second_bytes", "Promoted each second", COLUMN_BYTES, NOT_JUDGED, 0 },
    { "floor_bytes", "The heap's last floor", COLUMN_BYTES, NOT_JUDGED, 0 },
    { "peak_heap_bytes", "Largest heap", COLUMN_BYTES, LESS_IS_BETTER, 1 << 20 },
    { "peak_committed_bytes", "Most memory committed", COLUMN_BYTES, LESS_IS_BETTER, 1 << 20 },
    { "peak_resident_bytes", "Most memory resident", COLUMN_BYTES, LESS_IS_BETTER, 1 << 20 },
};

static double figure_in(const struct table *figures, const char *name)
{
    struct cell cell = table_get(figures, 0, name);
    return cell.kind == CELL_NULL ? NAN : cell_number(cell);
}

/* The summary's one row, with a few figures more. NULL on failure. */
static struct table *figures_of_run(const struct period *period, GError **error)
{
    g_autoptr(Table) summary = table_new(1);
    const struct history *history =
        summary_figures_table(period, summary, error) ? history_of(period, error) : NULL;
    if (!history)
        return NULL;

    g_autoptr(GArray) floor = floor_of_period(period, history);
    struct floor_measure last = floor->len
                                    ? g_array_index(floor, struct floor_measure, floor->len - 1)
                                    : (struct floor_measure){ NULL, NAN, true };
    double stall_ms = figure_in(summary, "stall_ms");
    double full = period_has(period, CAPABILITY_COLLECTIONS) ? 0 : NAN;
    EACH_OWN_COLLECTION (history, collection)
        full += history_group(collection) == (enum pause_group)GEN2;

    struct table *all = table_new(1);
    struct figures figures = figures_new();
    figures_put_row(&figures, summary);
    figures_put_number(&figures, "full_collections", full);
    figures_put_bytes(&figures, "floor_bytes", last.bytes);
    figures_put_number(&figures, "floor_is_certain", last.is_certain);
    /* The summary has no figure for stalls where there was none. */
    figures_put_number(&figures, "stalled_ms",
                       period_has(period, CAPABILITY_STALLS) ? fmax(stall_ms, 0) : stall_ms);
    figures_finish(&figures, all);
    return all;
}

static bool differ(double before, double after)
{
    return fabs(after - before) > NOISE * fmax(before, after);
}

/* `lengths` is the later run's length over the earlier one's, or NaN if that is not known. */
static const char *judge(const struct compared_figure *figure, double before, double after,
                         double lengths)
{
    if (figure->judgement == NOT_JUDGED || !differ(before, after) ||
        fabs(after - before) < figure->least_change)
        return NULL;
    /* A run may be shorter because it was faster, or because it did less. Nothing here tells which,
     * so a total must change in the same way as its rate. */
    if (figure->judgement == TOTAL &&
        !(differ(before * lengths, after) && (after > before * lengths) == (after > before)))
        return NULL;
    return (after > before) == (figure->judgement == MORE_IS_BETTER) ? "better" : "worse";
}

static char *describe_value(enum column_kind kind, double value)
{
    struct cell cell =
        kind == COLUMN_MS || kind == COLUMN_SHARE ? cell_real(value) : cell_whole(value);
    return g_strdup(isnan(value) ? "not recorded" : format_cell(kind, cell).text);
}

/* As "-35%" or "×4.2". NULL if there is no ratio. */
static char *describe_change(double ratio)
{
    if (!isfinite(ratio))
        return NULL;
    if (ratio >= 2)
        return g_strdup_printf("×%.1f", ratio);
    /* Only what has gone altogether is down by 100%. */
    long percent = MAX(lround((ratio - 1) * 100), ratio > 0 ? -99 : -100);
    return percent ? g_strdup_printf("%+ld%%", percent) : g_strdup("same");
}

bool comparison_figures_table(const struct period *before, const struct period *after,
                              struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "name", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "figure", .kind = COLUMN_TEXT },
        { .name = "before", .kind = COLUMN_NUMBER, .data_only = true },
        { .name = "after", .kind = COLUMN_NUMBER, .data_only = true },
        { .name = "before_text", .kind = COLUMN_TEXT, .heading = "before" },
        { .name = "after_text", .kind = COLUMN_TEXT, .heading = "after" },
        { .name = "change", .kind = COLUMN_TEXT },
        { .name = "verdict", .kind = COLUMN_TEXT },
    };
    g_autoptr(Table) earlier = figures_of_run(before, error);
    g_autoptr(Table) later = earlier ? figures_of_run(after, error) : NULL;
    if (!later)
        return false;

    double lengths = figure_in(later, "elapsed_ms") / figure_in(earlier, "elapsed_ms");
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    for (const struct compared_figure *figure = compared;
         figure < compared + G_N_ELEMENTS(compared); figure++) {
        double old = figure_in(earlier, figure->name), new = figure_in(later, figure->name);
        if (isnan(old) && isnan(new))
            continue;
        g_autofree char *old_text = describe_value(figure->kind, old);
        g_autofree char *new_text = describe_value(figure->kind, new);
        g_autofree char *change = describe_change(old == new ? 1 : new / old);
        TABLE_ADD(out, cell_text(figure->name), cell_text(figure->title), cell_real(old),
                  cell_real(new), cell_text(old_text), cell_text(new_text), cell_text(change),
                  cell_text(judge(figure, old, new, lengths)));
    }
    table_note(out,
               "A change of under %.0f%% is not judged, since it may be noise. A total is judged "
               "only if its rate changed too.",
               NOISE * 100);
    if (figure_in(earlier, "allocated_is_exact") == 0 ||
        figure_in(later, "allocated_is_exact") == 0)
        table_note(out, "The rate of allocation is an estimate.");
    if (figure_in(earlier, "floor_is_certain") == 0 || figure_in(later, "floor_is_certain") == 0)
        table_note(out,
                   "A floor includes what was allocated during its cycle, so less may be alive.");
    return true;
}

static void add_setting(struct table *out, const char *title, const char *old, const char *new)
{
    if (old && new &&strcmp(old, new) != 0)
        TABLE_ADD(out, cell_text(title), cell_text(old), cell_text(new));
}

static void add_facts(const struct period *before, const struct period *after, struct table *out)
{
    static const struct {
        const char *name, *title;
        enum column_kind kind;
    } facts[] = {
        { FACT_HEAP_LIMIT, "Limit of the heap", COLUMN_BYTES },
        { FACT_INITIAL_HEAP, "Initial heap", COLUMN_BYTES },
        { FACT_YOUNG_LIMIT, "Limit of the young generation", COLUMN_BYTES },
        { FACT_REGION, "Size of a region", COLUMN_BYTES },
        { FACT_LARGE_OBJECT, "Least size of a large object", COLUMN_BYTES },
        { FACT_METADATA_LIMIT, "Limit of the space for classes", COLUMN_BYTES },
        { FACT_METADATA_THRESHOLD, "Size at which classes are first collected", COLUMN_BYTES },
        { FACT_BUFFER_LIMIT, "Limit of buffers outside the heap", COLUMN_BYTES },
        { FACT_TENURING_AGE, "Age of promotion", COLUMN_COUNT },
        { FACT_CYCLE_THRESHOLD, "Percent full at which a cycle starts", COLUMN_COUNT },
        { FACT_RESERVE, "Percent kept for survivors", COLUMN_COUNT },
        { FACT_WORKERS, "Workers in a pause", COLUMN_COUNT },
        { FACT_CONCURRENT_WORKERS, "Concurrent workers", COLUMN_COUNT },
        { FACT_PROCESSORS, "Processors", COLUMN_COUNT },
        { FACT_MACHINE_BYTES, "Memory of the machine", COLUMN_BYTES },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        int64_t old = period_fact(before, facts[i].name), new = period_fact(after, facts[i].name);
        if (old != UNRECORDED && new != UNRECORDED)
            add_setting(out, facts[i].title, format_cell(facts[i].kind, cell_integer(old)).text,
                        format_cell(facts[i].kind, cell_integer(new)).text);
    }
}

static const char *mode_of(const struct period *period)
{
    int64_t server = period_fact(period, "server");
    return server == UNRECORDED ? NULL : server ? "server" : "workstation";
}

bool comparison_settings_table(const struct period *before, const struct period *after,
                               struct table *out, GError **error)
{
    static const struct column columns[] = { { .name = "setting", .kind = COLUMN_TEXT },
                                             { .name = "before", .kind = COLUMN_TEXT },
                                             { .name = "after", .kind = COLUMN_TEXT } };
    g_autofree struct process_info *old =
        catalog_get_process(before->store, before->process, error);
    g_autofree struct process_info *new =
        old ? catalog_get_process(after->store, after->process, error) : NULL;
    const struct setting_list *settings = new ? read_settings(after, error) : NULL;
    if (!settings)
        return false;

    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    add_setting(out, "Runtime", old->runtime, new->runtime);
    add_setting(out, "Version of the runtime", old->runtime_version, new->runtime_version);
    add_setting(out, "Mode", mode_of(before), mode_of(after));
    for (EACH_ROW(setting, settings))
        add_setting(out, g_strcmp0(setting->name, SETTING_COLLECTOR) ? setting->name : "Collector",
                    setting->name ? period_setting(before, setting->name) : NULL, setting->value);
    add_facts(before, after, out);
    return true;
}
