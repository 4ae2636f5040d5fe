/* A diagnosis as tables and notes. */
#include "analyzer/analysis/heap/path_words.h"
#include "analyzer/rules/doctor.h"
#include "table/format.h"

static const struct finding *finding_at(const struct diagnosis *diagnosis, guint position)
{
    return &g_array_index(diagnosis->findings, struct finding, position);
}

static bool costs_time(const struct finding *finding, const struct evidence *evidence)
{
    return !isnan(finding->cost_ns) && !(finding->cost_bytes / evidence->memory.peak_bytes >
                                         fmax(finding->cost_ns / evidence->elapsed_ns, 0));
}

static char *describe_cost(const struct finding *finding, const struct evidence *evidence)
{
    if (isnan(finding->cost_share))
        return NULL;
    if (costs_time(finding, evidence))
        return g_strdup_printf("%s, %s of the run", format_ms(finding->cost_ns / MS).text,
                               format_share(finding->cost_share).text);
    return g_strdup_printf("%s, %s of %s", format_bytes(llround(finding->cost_bytes)).text,
                           format_share(finding->cost_share).text,
                           evidence->memory.peak_bytes == evidence->heap.bytes ? "the heap"
                                                                               : "peak memory");
}

/* NULL for a verdict that needs no paragraph. A cost in bytes comes without its share, since the
 * evidence gives that of whichever whole the rule measures. */
static char *make_headline(const struct finding *finding, const struct evidence *evidence)
{
    char *own = finding->rule->headline ? finding->rule->headline(evidence, finding) : NULL;
    if (own || finding->verdict != VERDICT_FOUND)
        return own;
    g_autofree char *title = runtime_reword(evidence->runtime, finding->title);
    if (isnan(finding->cost_share) || finding->urgency == URGENCY_FATAL)
        return g_strconcat(title, ".", NULL);
    if (costs_time(finding, evidence))
        return g_strdup_printf("%s: this costs %s (%s of the run).", title,
                               format_ms(finding->cost_ns / MS).text,
                               format_share(finding->cost_share).text);
    return g_strdup_printf("%s: this takes %s.", title,
                           format_bytes(llround(finding->cost_bytes)).text);
}

static bool has_paragraph(const struct finding *finding, const struct evidence *evidence)
{
    g_autofree char *headline = make_headline(finding, evidence);
    return headline && !finding->same_as;
}

static const char *evidence_text(const struct finding *finding)
{
    return finding->evidence->len ? finding->evidence->str : "Not recorded.";
}

static bool add_row(const struct diagnosis *diagnosis, const struct finding *finding,
                    enum diagnosis_rows rows, struct table *out)
{
    const struct evidence *evidence = &diagnosis->evidence;
    const struct runtime_description *runtime = evidence->runtime;
    g_autofree char *headline = make_headline(finding, evidence);
    g_autofree char *cost = describe_cost(finding, evidence);
    g_autofree char *advice = finding_advice(finding, runtime);
    g_autofree char *title = runtime_reword(runtime, finding->title);
    g_autofree char *cause = headline ? finding_cause(finding, runtime) : NULL;
    g_autofree char *fix = headline ? finding_fix(finding, runtime) : NULL;
    g_autofree char *see_more = headline ? finding_see_more(finding, diagnosis->input) : NULL;
    struct holding_evidence holding = headline && finding->holding
                                          ? *finding->holding
                                          : (struct holding_evidence){ .items = NAN };
    const char *culprit = finding_culprit(finding);
    /* A reader needs no second line for a holder that the steps show, or for the blamed site. */
    if (rows == DIAGNOSIS_TO_READ && holding.path) {
        holding.site = !holding.site && culprit == evidence->growth.site ? culprit : holding.site;
        culprit = holding.steps_show_holder ? NULL : holding.holder;
    }

    return TABLE_ADD(
        out, cell_text(finding->rule->id), cell_text(verdict_name(finding->verdict)),
        cell_text(title), cell_text(cost), cell_real(finding->cost_ns / MS),
        cell_real(round(finding->cost_bytes)), cell_real(finding->cost_share),
        cell_text(evidence_text(finding)), cell_text(finding->blame), cell_text(advice),
        cell_text(headline), cell_text(finding->steps.held_by), cell_text(finding->steps.weight_in),
        cell_text(culprit), cell_text(holding.holder), cell_text(holding.weight),
        cell_text(holding.item_type), cell_whole(holding.items), cell_text(holding.site),
        cell_text(holding.pattern), cell_text(cause), cell_text(fix), cell_text(see_more),
        cell_text(finding->same_as ? finding->same_as->id : NULL));
}

void diagnosis_table(const struct diagnosis *diagnosis, enum diagnosis_rows rows, struct table *out)
{
    static const struct column columns[] = {
        { .name = "rule", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "verdict", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "title", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "cost", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "cost_ms", .kind = COLUMN_MS, .data_only = true },
        { .name = "cost_bytes", .kind = COLUMN_BYTES, .data_only = true },
        { .name = "cost_share", .kind = COLUMN_SHARE, .data_only = true },
        { .name = "evidence", .kind = COLUMN_PROSE, .heading = "Evidence" },
        { .name = "blame", .kind = COLUMN_PROSE, .data_only = true },
        { .name = "advice", .kind = COLUMN_PROSE, .data_only = true },
        { .name = "headline", .kind = COLUMN_PROSE, .is_headline = true },
        COLUMN_HELD_BY_STEPS,
        COLUMN_WEIGHT_IN_STEPS,
        { .name = "culprit", .kind = COLUMN_PROSE, .heading = "Blame" },
        { .name = "holder", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "weight", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "item_type", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "item_count", .kind = COLUMN_COUNT, .data_only = true },
        { .name = "allocated_at", .kind = COLUMN_PROSE, .heading = "Made at" },
        { .name = "pattern", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "cause", .kind = COLUMN_PROSE, .heading = "Cause" },
        { .name = "fix", .kind = COLUMN_PROSE, .heading = "Fix" },
        { .name = "see_more", .kind = COLUMN_TEXT, .heading = "See more" },
        { .name = "same_as", .kind = COLUMN_TEXT, .data_only = true },
    };
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < diagnosis->findings->len; i++) {
        const struct finding *finding = finding_at(diagnosis, i);
        bool is_wanted = rows == DIAGNOSIS_EVERY_RULE ||
                         (has_paragraph(finding, &diagnosis->evidence) &&
                          (rows == DIAGNOSIS_TO_READ || finding->verdict == VERDICT_FOUND));
        if (is_wanted && !add_row(diagnosis, finding, rows, out))
            break;
    }
}

void diagnosis_rules_table(const struct diagnosis *diagnosis, struct table *out)
{
    static const struct column columns[] = {
        { .name = "rule", .kind = COLUMN_TEXT },
        { .name = "verdict", .kind = COLUMN_TEXT },
        { .name = "title", .kind = COLUMN_TEXT, .heading = "problem" },
        { .name = "evidence", .kind = COLUMN_PROSE, .heading = "" },
        { .name = "need", .kind = COLUMN_PROSE, .heading = "" },
    };
    const struct runtime_description *runtime = diagnosis->evidence.runtime;
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < diagnosis->findings->len; i++) {
        const struct finding *finding = finding_at(diagnosis, i);
        g_autofree char *title = runtime_reword(runtime, finding->title);
        g_autofree char *need =
            finding->verdict == VERDICT_UNKNOWN ? finding_advice(finding, runtime) : NULL;
        if (!TABLE_ADD(out, cell_text(finding->rule->id), cell_text(verdict_name(finding->verdict)),
                       cell_text(title), cell_text(finding->evidence->str), cell_text(need)))
            break;
    }
}

/* Whether the rule saw signs of a problem, and lacks only the proof. */
static bool is_undecided(const struct finding *finding)
{
    if (finding->rule == &rule_leak_suspect && !finding->holding)
        return false;
    return finding->verdict == VERDICT_UNKNOWN && finding->evidence->len && !finding->same_as &&
           (finding->need == NEED_GROWTH || finding->urgency > URGENCY_USUAL);
}

enum health diagnosis_health(const struct diagnosis *diagnosis)
{
    bool any_undecided = false, any_clear = false;

    for (guint i = 0; i < diagnosis->findings->len; i++) {
        const struct finding *finding = finding_at(diagnosis, i);
        if (finding->verdict == VERDICT_FOUND && !finding->same_as)
            return HEALTH_SICK;
        any_undecided |= is_undecided(finding);
        any_clear |= finding->verdict == VERDICT_CLEAR;
    }
    return any_undecided ? HEALTH_UNDECIDED : any_clear ? HEALTH_GOOD : HEALTH_UNKNOWN;
}

void diagnosis_note_undecided(const struct diagnosis *diagnosis, struct table *out)
{
    for (guint i = 0; i < diagnosis->findings->len; i++) {
        const struct finding *finding = finding_at(diagnosis, i);
        if (is_undecided(finding) && !has_paragraph(finding, &diagnosis->evidence))
            table_note(out, "Undecided, %s: %s", finding->rule->id, finding->evidence->str);
    }
}

void diagnosis_note_rest(const struct diagnosis *diagnosis, struct table *out)
{
    unsigned verdicts[VERDICT_CLEAR + 1] = { 0 }, unmeasurable = 0;

    for (guint i = 0; i < diagnosis->findings->len; i++) {
        const struct finding *finding = finding_at(diagnosis, i);
        verdicts[finding->verdict]++;
        unmeasurable +=
            finding->verdict == VERDICT_UNKNOWN && finding->need == NEED_ANOTHER_RUNTIME;
    }
    diagnosis_note_undecided(diagnosis, out);
    enum health health = diagnosis_health(diagnosis);
    if (health != HEALTH_SICK)
        table_note(out, health == HEALTH_UNDECIDED ? "No other problem was found."
                        : health == HEALTH_GOOD
                            ? "No problem was found."
                            : "No problem was found, but this input can rule none out.");
    table_note(out,
               "Rules: %u clear, %u short of data, %u cannot be measured here. "
               "`gcscope doctor %s --all` lists them.",
               verdicts[VERDICT_CLEAR], verdicts[VERDICT_UNKNOWN] - unmeasurable, unmeasurable,
               diagnosis->all_inputs);
}

static bool fill_findings(const struct scope *scope, enum diagnosis_rows rows, struct table *out,
                          GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(Diagnosis) diagnosis = diagnosis_make(scope, NULL, NULL, &failure);

    if (!diagnosis && failure->code != ERROR_NOT_RECORDED)
        return g_propagate_error(error, g_steal_pointer(&failure)), false;
    if (diagnosis)
        diagnosis_table(diagnosis, rows, out);
    if (diagnosis && rows == DIAGNOSIS_TO_READ)
        diagnosis_note_rest(diagnosis, out);
    return true;
}

bool doctor_findings_table(const struct scope *scope, struct table *out, GError **error)
{
    return fill_findings(scope, DIAGNOSIS_FOUND, out, error);
}

bool doctor_findings_text(const struct scope *scope, struct table *out, GError **error)
{
    return fill_findings(scope, DIAGNOSIS_TO_READ, out, error);
}
