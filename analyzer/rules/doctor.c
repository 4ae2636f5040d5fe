#include "analyzer/rules/doctor.h"

#include "analyzer/analysis/heap/path_words.h"
#include "analyzer/base/order.h"
#include "analyzer/rules/gather/gather.h"
#include "table/format.h"

static int compare_findings(const void *first, const void *second)
{
    const struct finding *a = first, *b = second;
    double a_share = fmax(a->cost_share, 0), b_share = fmax(b->cost_share, 0);

    if (a->verdict != b->verdict)
        return COMPARE_ASCENDING(a->verdict, b->verdict);
    if (a->urgency != b->urgency)
        return COMPARE_DESCENDING(a->urgency, b->urgency);
    return COMPARE_DESCENDING(a_share, b_share);
}

struct diagnosis *diagnosis_make(const struct scope *scope, const struct scope *earlier,
                                 struct table *notes, GError **error)
{
    g_autoptr(Diagnosis) diagnosis = g_new(struct diagnosis, 1);
    diagnosis->findings = g_array_new(false, false, sizeof(struct finding));
    diagnosis->names = g_string_chunk_new(4096);
    if (!evidence_gather(scope, earlier, notes, diagnosis->names, &diagnosis->evidence, error))
        return NULL;

    for (const struct rule *const *rule = all_rules; *rule; rule++) {
        struct finding finding = rule_apply(*rule, &diagnosis->evidence);
        g_array_append_val(diagnosis->findings, finding);
    }
    g_array_sort(diagnosis->findings, compare_findings);
    return g_steal_pointer(&diagnosis);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    for (guint i = 0; i < diagnosis->findings->len; i++)
        g_string_free(g_array_index(diagnosis->findings, struct finding, i).evidence, true);
    g_array_unref(diagnosis->findings);
    g_string_chunk_free(diagnosis->names);
    g_free(diagnosis);
}

static char *describe_cost(const struct finding *finding, const struct evidence *evidence)
{
    if (isnan(finding->cost_share))
        return NULL;
    bool in_time = !(finding->cost_bytes / evidence->memory.peak_bytes >
                     fmax(finding->cost_ns / evidence->elapsed_ns, 0)) &&
                   !isnan(finding->cost_ns);
    return g_strdup_printf("%s, %s of %s",
                           in_time ? format_ms(finding->cost_ns / MS).text
                                   : format_bytes(llround(finding->cost_bytes)).text,
                           format_share(finding->cost_share).text, in_time ? "the run" : "memory");
}

/* Two rules often lead to the same objects, and a reader needs the way there once. */
static bool repeats_steps(const struct diagnosis *diagnosis, guint position)
{
    const struct finding *findings = (const void *)diagnosis->findings->data;
    const char *held_by = findings[position].steps.held_by;
    for (guint i = 0; held_by && i < position; i++) {
        if (g_strcmp0(findings[i].steps.held_by, held_by) == 0)
            return true;
    }
    return false;
}

void diagnosis_table(const struct diagnosis *diagnosis, bool only_found, struct table *out)
{
    const struct column columns[] = {
        { .name = "rule", .kind = COLUMN_TEXT },
        { .name = "verdict", .kind = COLUMN_TEXT, .data_only = only_found },
        { .name = "title", .kind = COLUMN_TEXT, .heading = "problem" },
        { .name = "cost", .kind = COLUMN_TEXT },
        { .name = "cost_ms", .kind = COLUMN_MS, .data_only = true },
        { .name = "cost_bytes", .kind = COLUMN_BYTES, .data_only = true },
        { .name = "cost_share", .kind = COLUMN_SHARE, .data_only = true },
        { .name = "evidence", .kind = COLUMN_PROSE, .heading = "" },
        { .name = "blame", .kind = COLUMN_PROSE, .data_only = true },
        { .name = "advice", .kind = COLUMN_PROSE, .heading = "Advice" },
        COLUMN_HELD_BY_STEPS,
        COLUMN_WEIGHT_IN_STEPS,
        { .name = "culprit", .kind = COLUMN_PROSE, .heading = "Blame", .replaces = "blame" },
    };
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < diagnosis->findings->len; i++) {
        const struct finding *finding = &g_array_index(diagnosis->findings, struct finding, i);
        g_autofree char *cost = describe_cost(finding, &diagnosis->evidence);
        g_autofree char *advice = finding_advice(finding, diagnosis->evidence.runtime);
        g_autofree char *title = runtime_reword(diagnosis->evidence.runtime, finding->title);
        struct steps_evidence steps = finding->steps;
        if (only_found && repeats_steps(diagnosis, i))
            steps = (struct steps_evidence){ 0 };
        if ((only_found && finding->verdict != VERDICT_FOUND) ||
            !TABLE_ADD(out, cell_text(finding->rule->id), cell_text(verdict_name(finding->verdict)),
                       cell_text(title), cell_text(cost), cell_real(finding->cost_ns / MS),
                       cell_real(round(finding->cost_bytes)), cell_real(finding->cost_share),
                       cell_text(finding->evidence->len ? finding->evidence->str : "Not recorded."),
                       cell_text(finding->blame), cell_text(advice), cell_text(steps.held_by),
                       cell_text(steps.weight_in), cell_text(finding_culprit(finding))))
            break;
    }
}

static bool is_unmeasurable(const struct finding *finding)
{
    return finding->verdict == VERDICT_UNKNOWN && finding->need == NEED_ANOTHER_RUNTIME;
}

/* One line for all the rules that share this one's advice. */
static void note_alike(const struct diagnosis *diagnosis, guint first, bool *noted,
                       struct table *out)
{
    const struct finding *findings = (const void *)diagnosis->findings->data;
    g_autofree char *advice = finding_advice(&findings[first], diagnosis->evidence.runtime);
    g_autoptr(GString) ids = g_string_new(NULL);

    for (guint i = first; i < diagnosis->findings->len; i++) {
        g_autofree char *other = finding_advice(&findings[i], diagnosis->evidence.runtime);
        if (g_strcmp0(other, advice) != 0)
            continue;
        g_string_append_printf(ids, "%s%s", ids->len ? ", " : "", findings[i].rule->id);
        noted[i] = true;
    }
    if (!advice)
        table_note(out, "Clear: %s.", ids->str);
    else if (is_unmeasurable(&findings[first]))
        table_note(out, "Not measurable on this runtime: %s.", ids->str);
    else
        table_note(out, "Unknown: %s. %s", ids->str, advice);
}

/* Whether the rule saw signs of a problem, and lacks only the proof. */
static bool is_undecided(const struct finding *finding)
{
    return finding->verdict == VERDICT_UNKNOWN && finding->evidence->len &&
           (finding->need == NEED_GROWTH || finding->urgency > URGENCY_USUAL);
}

void diagnosis_note_rest(const struct diagnosis *diagnosis, struct table *out)
{
    const struct finding *findings = (const void *)diagnosis->findings->data;
    guint count = diagnosis->findings->len;
    g_autofree bool *noted = g_new0(bool, count);
    bool any_undecided = false, any_clear = findings[count - 1].verdict == VERDICT_CLEAR;

    for (guint i = 0; i < count; i++) {
        if (!is_undecided(&findings[i]))
            continue;
        table_note(out, "Undecided, %s: %s", findings[i].rule->id, findings[i].evidence->str);
        any_undecided = true;
    }
    if (findings[0].verdict != VERDICT_FOUND)
        table_note(out, any_undecided ? "No other problem was found."
                        : any_clear   ? "No problem was found."
                                      : "No problem was found, but this input can rule none out.");
    for (guint i = 0; i < count; i++) {
        if (findings[i].is_negligible)
            table_note(out, "Harmless here, %s: %s", findings[i].rule->id,
                       findings[i].evidence->str);
    }
    for (int unmeasurable = false; unmeasurable <= true; unmeasurable++) {
        for (guint i = 0; i < count; i++) {
            if (!noted[i] && findings[i].verdict != VERDICT_FOUND &&
                is_unmeasurable(&findings[i]) == unmeasurable)
                note_alike(diagnosis, i, noted, out);
        }
    }
}

bool doctor_findings_table(const struct scope *scope, struct table *out, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(Diagnosis) diagnosis = diagnosis_make(scope, NULL, NULL, &failure);

    if (diagnosis)
        diagnosis_table(diagnosis, true, out);
    else if (failure->code != ERROR_NOT_RECORDED)
        return g_propagate_error(error, g_steal_pointer(&failure)), false;
    return true;
}
