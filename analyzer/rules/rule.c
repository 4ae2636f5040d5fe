#include "analyzer/rules/rule.h"

#define RULE_ADDRESS(name) &rule_##name,
const struct rule *const all_rules[] = { EACH_RULE(RULE_ADDRESS) NULL };

/* An address is no name, so it is never blamed. */
static void ask_for_name(struct finding *finding, const struct runtime_description *runtime)
{
    if (names_match(runtime->names.unnamed, finding->blame)) {
        finding->blame = NULL;
        finding->need = NEED_TYPE_NAMES;
    }
    const char *how = finding->blame ? NULL : runtime_need(runtime, finding->need);
    if (how)
        g_string_append_printf(
            finding->evidence, " %s was not recorded. %s",
            finding->need == NEED_TYPE_NAMES ? "The type's name" : "What is to blame", how);
}

const struct rule *rule_named(const char *id)
{
    const struct rule *const *rule = all_rules;
    while (*rule && g_ascii_strcasecmp((*rule)->id, id) != 0)
        rule++;
    return *rule;
}

struct finding rule_apply(const struct rule *rule, const struct evidence *evidence)
{
    struct finding finding = { .rule = rule,
                               .title = rule->title,
                               .circumstances = evidence->circumstances,
                               .evidence = g_string_new(NULL),
                               .cost_ns = NAN,
                               .cost_bytes = NAN };

    finding.verdict = rule->judge(evidence, &finding);
    if (finding.verdict == VERDICT_CLEAR && evidence->incomplete) {
        finding.verdict = VERDICT_UNKNOWN;
        finding.need = NEED_COMPLETE_INPUT;
    }
    if (finding.verdict == VERDICT_UNKNOWN && !runtime_need(evidence->runtime, finding.need))
        finding.need = NEED_ANOTHER_RUNTIME;
    if (finding.verdict == VERDICT_FOUND) {
        ask_for_name(&finding, evidence->runtime);
    } else {
        finding.blame = NULL;
        finding.cost_ns = finding.cost_bytes = NAN;
    }
    finding.cost_share = fmax(finding.cost_ns / evidence->elapsed_ns,
                              finding.cost_bytes / evidence->memory.peak_bytes);
    if (finding.cost_share > 1)
        finding.cost_share = 1;
    return finding;
}

const char *verdict_name(enum verdict verdict)
{
    return verdict == VERDICT_FOUND ? "found" : verdict == VERDICT_CLEAR ? "clear" : "unknown";
}

static void add_sentences(GString *advice, const struct sentence *sentence, unsigned circumstances)
{
    for (; sentence && sentence->text; sentence++) {
        if ((circumstances & sentence->when) == sentence->when &&
            !(circumstances & sentence->unless))
            g_string_append_printf(advice, "%s%s", advice->len ? " " : "", sentence->text);
    }
}

char *finding_advice(const struct finding *finding, const struct runtime_description *runtime)
{
    if (finding->verdict == VERDICT_CLEAR)
        return NULL;
    if (finding->verdict == VERDICT_UNKNOWN)
        return finding->need == NEED_ANOTHER_RUNTIME
                   ? g_strdup("Nothing that this runtime records can tell.")
                   : runtime_reword(runtime, runtime_need(runtime, finding->need));

    const struct rule *rule = finding->rule;
    const struct sentence *own_remedy = runtime_remedy(runtime, rule->id);
    g_autoptr(GString) advice =
        g_string_new(finding->own_advice ? finding->own_advice : rule->cause);
    if (!finding->own_advice)
        add_sentences(advice, own_remedy ? own_remedy : rule->remedy, finding->circumstances);
    add_sentences(advice, rule->see_more, finding->circumstances);
    return runtime_reword(runtime, advice->str);
}
