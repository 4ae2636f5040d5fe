#include "analyzer/rules/budgets.h"

#include "analyzer/analysis/heap/select.h"
#include "analyzer/analysis/timeline/summary.h"
#include "analyzer/rules/doctor.h"
#include "analyzer/store/processes.h"
#include "table/format.h"

struct audit {
    const struct budgets *budgets;
    struct scope scope;
    const char *process; /* its name, if there are several */
    struct table *out;
    enum outcome worst;
    GError *error;
};

struct measurement {
    const char *budget;
    enum column_kind kind;
    double limit, value; /* the value is NaN if it was not recorded */
    const char *detail;
    bool unsure; /* it may be higher than it seems */
};

static bool is_incomplete(const struct scope *scope)
{
    return processes_lack_input(scope->store, scope->process);
}

static struct formatted show(enum column_kind kind, double value)
{
    bool is_whole = kind != COLUMN_MS && kind != COLUMN_SHARE;
    return format_cell(kind, is_whole && fabs(value) < 0x1p62 ? cell_integer(llround(value))
                                                              : cell_real(value));
}

static void add_row(struct audit *audit, enum outcome outcome, struct measurement measured)
{
    static const char *const verdicts[] = { "pass", "unknown", "unknown", "fail" };
    struct formatted value = show(measured.kind, measured.value);
    struct formatted limit = show(measured.kind, measured.limit);

    if (outcome == OUTCOME_PASS && (measured.unsure || is_incomplete(&audit->scope)))
        outcome = OUTCOME_INCOMPLETE;
    if (outcome == OUTCOME_INCOMPLETE && !measured.detail)
        measured.detail = "The input is incomplete, so the true figure may be higher.";
    audit->worst = MAX(audit->worst, outcome);
    TABLE_ADD(audit->out, cell_text(measured.budget), cell_text(audit->process),
              cell_text(verdicts[outcome]), cell_text(isnan(measured.value) ? NULL : value.text),
              cell_text(isnan(measured.limit) ? NULL : limit.text), cell_real(measured.value),
              cell_real(measured.limit), cell_text(measured.detail));
}

static void compare(struct audit *audit, struct measurement measured)
{
    if (!isnan(measured.limit) && !audit->error)
        add_row(audit,
                isnan(measured.value)             ? OUTCOME_NOT_RECORDED
                : measured.value > measured.limit ? OUTCOME_FAIL
                                                  : OUTCOME_PASS,
                measured);
}

/* What was not recorded is an outcome, not an error. Gives the reason, to be freed. */
static char *take_not_recorded(struct audit *audit)
{
    if (!audit->error || audit->error->code != ERROR_NOT_RECORDED)
        return NULL;
    char *reason = g_strconcat(audit->error->message, ".", NULL);
    g_clear_error(&audit->error);
    return reason;
}

static double figure(const struct table *figures, const char *name)
{
    struct cell cell = figures->row_count ? table_get(figures, 0, name) : cell_null();
    return cell.kind == CELL_NULL ? NAN : cell_number(cell);
}

static void check_timeline(struct audit *audit)
{
    const struct budgets *budgets = audit->budgets;
    g_autoptr(Table) figures = table_new(1);
    struct period period;

    if (period_open(&audit->scope, CAPABILITY_COLLECTIONS, NULL, &period, &audit->error))
        summary_figures_table(&period, figures, &audit->error);
    g_autofree char *missing = take_not_recorded(audit);
    bool never_paused = figure(figures, "pauses") == 0;
    double allocated = figure(figures, "allocated_bytes");

    compare(audit, (struct measurement){ "max-pause", COLUMN_MS, budgets->pause_ms,
                                         never_paused ? 0 : figure(figures, "max_pause_ms"),
                                         .detail = missing });
    compare(audit, (struct measurement){ "max-p99-pause", COLUMN_MS, budgets->p99_pause_ms,
                                         never_paused ? 0 : figure(figures, "p99_pause_ms"),
                                         .detail = missing });
    compare(audit, (struct measurement){ "max-pause-share", COLUMN_SHARE, budgets->pause_share,
                                         figure(figures, "pause_share"), .detail = missing });
    compare(audit, (struct measurement){
                       "max-allocated", COLUMN_BYTES, budgets->allocated_bytes, allocated,
                       .detail = missing            ? missing
                                 : isnan(allocated) ? "Allocation was not recorded."
                                 : figure(figures, "allocated_is_exact") > 0
                                     ? NULL
                                     : "The figure is an estimate." });
}

static void check_counts(struct audit *audit)
{
    const GArray *counts = audit->budgets->counts;
    g_autoptr(Heap) heap = heap_open(&audit->scope, NULL, &audit->error);
    g_autofree char *missing = take_not_recorded(audit);

    for (guint i = 0; i < counts->len && !audit->error; i++) {
        struct count_limit limit = g_array_index(counts, struct count_limit, i);
        g_autofree char *name = g_strconcat("max-count ", limit.selector, NULL);
        g_autoptr(GError) unmatched = NULL;
        g_autoptr(HeapSelection) found =
            heap ? heap_select(heap, limit.selector, &unmatched) : NULL;
        if (heap && !heap_check(heap, &audit->error))
            return;
        /* Where a dump names every type, a name that matches none is a mistake, and not a zero. */
        compare(audit,
                (struct measurement){ name, COLUMN_COUNT, limit.most,
                                      found ? (double)found->live.count
                                      : unmatched && heap->runtime->dumps.omit_unused_types ? 0
                                                                                            : NAN,
                                      .detail = unmatched ? unmatched->message : missing,
                                      .unsure = heap && heap->info.sampled });
    }
}

/* NaN if the scope has no such figure. */
static double live_bytes(struct audit *audit, const struct scope *scope, bool in_snapshot)
{
    int64_t bytes = UNRECORDED;
    struct period period;

    if (audit->error)
        return NAN;
    if (in_snapshot) {
        g_autoptr(Heap) heap = heap_open(scope, NULL, &audit->error);
        bytes = heap ? (int64_t)heap->live.bytes : UNRECORDED;
    } else if (period_open(scope, CAPABILITY_COLLECTIONS, NULL, &period, &audit->error)) {
        /* An earlier one would miss whatever grew afterwards. */
        const struct collection_list *last = read_last_collection(&period, &audit->error);
        if (last && last->count && last->rows->generation == GEN2)
            bytes = last->rows->after_bytes;
    }
    g_free(take_not_recorded(audit));
    return bytes < 0 ? NAN : (double)bytes;
}

static void check_growth(struct audit *audit)
{
    const struct budgets *budgets = audit->budgets;
    double before = NAN, after = NAN;

    for (int in_snapshot = 1; in_snapshot >= 0 && isnan(after - before); in_snapshot--) {
        before = live_bytes(audit, budgets->baseline, in_snapshot);
        after = live_bytes(audit, &audit->scope, in_snapshot);
    }
    g_autofree char *detail =
        isnan(after - before)
            ? g_strdup("Both files need a snapshot, or must end with a full collection.")
            : g_strdup_printf("The live heap went from %s to %s.", show(COLUMN_BYTES, before).text,
                              show(COLUMN_BYTES, after).text);
    bool unsure = is_incomplete(budgets->baseline);
    compare(audit, (struct measurement){ "max-growth", COLUMN_BYTES_DELTA, budgets->growth_bytes,
                                         after - before, detail, unsure });
    compare(audit, (struct measurement){ "max-growth", COLUMN_SHARE, budgets->growth_share,
                                         (after - before) / fmax(before, 1), detail, unsure });
}

static void add_finding(struct audit *audit, const struct finding *finding,
                        const struct runtime_description *runtime)
{
    /* Whoever names a rule wants none of its fault, and a cost that is measured in time would make
     * the outcome depend on the machine. */
    struct finding strict = *finding;
    strict.verdict = finding->is_negligible ? VERDICT_FOUND : finding->verdict;
    finding = &strict;

    g_autofree char *advice = finding_advice(finding, runtime);
    const char *culprit = finding_culprit(finding);
    g_autofree char *blame = culprit ? g_strconcat(" Blame: ", culprit, ".", NULL) : g_strdup("");
    g_autofree char *detail =
        g_strconcat(finding->evidence->str, blame, advice ? " " : NULL, advice, NULL);

    add_row(audit,
            finding->verdict == VERDICT_FOUND      ? OUTCOME_FAIL
            : finding->verdict == VERDICT_CLEAR    ? OUTCOME_PASS
            : finding->need == NEED_COMPLETE_INPUT ? OUTCOME_INCOMPLETE
                                                   : OUTCOME_NOT_RECORDED,
            (struct measurement){ finding->rule->id, COLUMN_COUNT, NAN, NAN,
                                  .detail = g_strchug(detail) });
}

/* By its id, since a rule may have a variant for one runtime. */
static bool is_named(const struct budgets *budgets, const struct rule *rule)
{
    for (guint i = 0; i < budgets->rules->len; i++) {
        if (g_str_equal(((const struct rule *)budgets->rules->pdata[i])->id, rule->id))
            return true;
    }
    return false;
}

static void add_foreign_rules(struct audit *audit, const struct diagnosis *diagnosis)
{
    for (guint i = 0; i < audit->budgets->rules->len; i++) {
        const char *id = ((const struct rule *)audit->budgets->rules->pdata[i])->id;
        bool was_applied = false;
        for (guint at = 0; at < diagnosis->findings->len; at++)
            was_applied |=
                g_str_equal(g_array_index(diagnosis->findings, struct finding, at).rule->id, id);
        if (!was_applied)
            add_row(audit, OUTCOME_NOT_RECORDED,
                    (struct measurement){
                        id, COLUMN_COUNT, NAN, NAN,
                        .detail = "The rule does not apply to this input's collector." });
    }
}

static void check_rules(struct audit *audit)
{
    const struct budgets *budgets = audit->budgets;
    g_autoptr(Diagnosis) diagnosis = diagnosis_make(&audit->scope, NULL, NULL, &audit->error);
    g_autofree char *missing = take_not_recorded(audit);
    unsigned verdicts[VERDICT_CLEAR + 1] = { 0 };

    for (guint i = 0; diagnosis && i < diagnosis->findings->len; i++) {
        const struct finding *finding = &g_array_index(diagnosis->findings, struct finding, i);
        verdicts[finding->verdict]++;
        if (is_named(budgets, finding->rule) ||
            (budgets->no_findings && finding->verdict == VERDICT_FOUND))
            add_finding(audit, finding, diagnosis->evidence.runtime);
    }
    if (diagnosis)
        add_foreign_rules(audit, diagnosis);
    g_autofree char *detail = g_strdup_printf("Rules that are clear: %u; unknown: %u.",
                                              verdicts[VERDICT_CLEAR], verdicts[VERDICT_UNKNOWN]);
    if (missing || (budgets->no_findings && !verdicts[VERDICT_FOUND]))
        compare(audit, (struct measurement){ "findings", COLUMN_COUNT, 0, missing ? NAN : 0,
                                             .detail = missing ? missing : detail });
}

static bool has(const struct audit *audit, const char *capability)
{
    return catalog_has_capability(audit->scope.store, audit->scope.process, capability);
}

/* Runs a check on each process that has one of the capabilities. If none has, it runs once anyway,
 * to say what is missing. */
static void check_each(struct audit *audit, void (*check)(struct audit *), const char *capability,
                       const char *alternative)
{
    int64_t wanted = audit->scope.process;
    g_autoptr(GArray) processes =
        audit->error ? NULL : processes_list(audit->scope.store, &audit->error);
    bool checked = false;

    for (guint i = 0; processes && !audit->error && i < processes->len; i++) {
        const struct process_entry *entry = &g_array_index(processes, struct process_entry, i);
        const char *name = entry->info.name;
        if (wanted && entry->id != wanted)
            continue;
        g_autofree char *label =
            g_strdup_printf("%s%s#%" G_GINT64_FORMAT, name ? name : "", name ? " " : "", entry->id);
        audit->scope.process = entry->id;
        audit->process = !wanted && processes->len > 1 ? label : NULL;
        if (has(audit, capability) || has(audit, alternative)) {
            check(audit);
            checked = true;
        }
    }
    audit->scope.process = wanted;
    audit->process = NULL;
    if (!checked && !audit->error)
        check(audit);
}

bool budgets_check(const struct scope *scope, const struct budgets *budgets, struct table *out,
                   enum outcome *worst, GError **error)
{
    static const struct column columns[] = {
        { .name = "budget", .kind = COLUMN_TEXT },
        { .name = "process", .kind = COLUMN_TEXT },
        { .name = "verdict", .kind = COLUMN_TEXT },
        { .name = "measured_text", .kind = COLUMN_TEXT, .heading = "measured" },
        { .name = "limit_text", .kind = COLUMN_TEXT, .heading = "limit" },
        { .name = "measured", .kind = COLUMN_NUMBER, .data_only = true },
        { .name = "limit", .kind = COLUMN_NUMBER, .data_only = true },
        { .name = "detail", .kind = COLUMN_PROSE, .heading = "" },
    };
    struct audit audit = { .budgets = budgets, .scope = *scope, .out = out };

    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    if (!isnan(fmax(fmax(budgets->pause_ms, budgets->p99_pause_ms),
                    fmax(budgets->pause_share, budgets->allocated_bytes))))
        check_each(&audit, check_timeline, CAPABILITY_COLLECTIONS, CAPABILITY_EVENTS);
    if (budgets->counts->len > 0)
        check_each(&audit, check_counts, CAPABILITY_HEAP, CAPABILITY_HEAP);
    if (budgets->baseline)
        check_growth(&audit);
    if (budgets->no_findings || budgets->rules->len > 0)
        check_each(&audit, check_rules, CAPABILITY_COLLECTIONS, CAPABILITY_HEAP);
    *worst = audit.worst;
    if (audit.error)
        g_propagate_error(error, audit.error);
    return !audit.error;
}
