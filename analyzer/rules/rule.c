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
    if (names_match(PATTERNS(NAMELESS_SITE "*"), finding->blame)) {
        g_string_append(finding->evidence, " The code to blame is in no file, so it has no name.");
        finding->blame = NULL;
        finding->need = NEED_NOTHING;
    }
    /* The class of a Java lambda has an address in its name too. */
    if (names_match(PATTERNS("*+0x*"), finding->blame) &&
        !names_match(runtime->names.closures, finding->blame))
        g_string_append(finding->evidence,
                        " The code to blame has no symbols. Build it with -g, or install its "
                        "-dbgsym package, and record again.");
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

static bool is_found(const struct rule *rule, const struct evidence *evidence)
{
    struct finding finding = rule_apply(rule, evidence);
    g_string_free(finding.evidence, true);
    return finding.verdict == VERDICT_FOUND;
}

/* What piles up behind finalizers that do not run is that finding's effect. */
static bool waits_behind(const struct rule *rule, const struct finding *finding,
                         const struct evidence *evidence)
{
    return finding->holding && finding->holding->keeper == KEEPER_FINALIZER &&
           finding->rule != rule && is_found(rule, evidence);
}

/* Nobody holds these objects on purpose, so the advice to remove them from a holder is wrong. A
 * holding that is much larger than what the stray pointer keeps is a problem of its own. */
static bool hangs_on_stray_pointer(const struct finding *finding, const struct evidence *evidence)
{
    return finding->holding && finding->holding->is_held_conservatively &&
           finding->holding->bytes <= 1.25 * evidence->conservative.strays.bytes &&
           is_found(&rule_stray_pointer, evidence);
}

struct finding rule_apply(const struct rule *rule, const struct evidence *evidence)
{
    struct finding finding = { .rule = rule,
                               .title = rule->title,
                               .circumstances = evidence->circumstances,
                               .evidence = g_string_new(NULL),
                               .cost_ns = NAN,
                               .cost_bytes = NAN };

    if (names_match(evidence->runtime->idle_rules, rule->id)) {
        finding.verdict = VERDICT_UNKNOWN;
        finding.need = NEED_ANOTHER_RUNTIME;
    } else {
        finding.verdict = rule->judge(evidence, &finding);
    }
    if (waits_behind(&rule_blocked_finalizer, &finding, evidence))
        finding.same_as = &rule_blocked_finalizer;
    else if (waits_behind(&rule_stuck_finalizer, &finding, evidence))
        finding.same_as = &rule_stuck_finalizer;
    else if (hangs_on_stray_pointer(&finding, evidence))
        finding.same_as = &rule_stray_pointer;
    if (finding.verdict == VERDICT_CLEAR && evidence->incomplete) {
        finding.verdict = VERDICT_UNKNOWN;
        finding.need = NEED_COMPLETE_INPUT;
    }
    if (finding.verdict == VERDICT_UNKNOWN && !runtime_need(evidence->runtime, finding.need))
        finding.need = NEED_ANOTHER_RUNTIME;
    if (finding.verdict == VERDICT_FOUND) {
        ask_for_name(&finding, evidence->runtime);
        finding.sizes = sizing_advise(evidence);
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

static bool applies(const struct sentence *sentence, unsigned circumstances)
{
    return (circumstances & sentence->when) == sentence->when &&
           !(circumstances & sentence->unless);
}

char *finding_cause(const struct finding *finding, const struct runtime_description *runtime)
{
    if (finding->holding && finding->holding->cause)
        return g_strdup(finding->holding->cause);
    const char *cause = finding->own_advice ? finding->own_cause : finding->rule->cause;
    if (cause && !finding->own_advice && finding->holding && finding->holding->weight_is_programs)
        return g_strdup_printf("%s Most of their bytes are kept through %s.", cause,
                               finding->holding->weight);
    return cause ? runtime_reword(runtime, cause) : NULL;
}

/* A runtime's remedy has to guess at the holder, so it serves only where none is known. */
static char *fix_holding(const struct finding *finding)
{
    const struct holding_evidence *holding = finding->holding;
    GString *fix = g_string_new(finding->rule == &rule_leak || finding->rule == &rule_second_leak
                                    ? "Remove"
                                    : "If it is not meant to be this large, remove");
    g_string_append_printf(fix, " the items that are finished with, or set a size limit, in %s.",
                           holding->holder);
    if (holding->weight_is_programs)
        g_string_append(fix, " If they have to stay, let go of what they keep.");
    return g_string_free(fix, false);
}

char *finding_fix(const struct finding *finding, const struct runtime_description *runtime)
{
    if (finding->holding && finding->holding->fix)
        return g_strdup(finding->holding->fix);
    if (finding->own_advice)
        return runtime_reword(runtime, finding->own_advice);
    if (finding->holding && finding->holding->holder)
        return fix_holding(finding);

    const struct sentence *sentence = runtime_remedy(runtime, finding->rule->id);
    g_autoptr(GString) fix = g_string_new(NULL);
    for (sentence = sentence ? sentence : finding->rule->remedy; sentence && sentence->text;
         sentence++) {
        if (applies(sentence, finding->circumstances))
            g_string_append_printf(fix, "%s%s", fix->len ? " " : "", sentence->text);
    }
    sizing_fill_in(fix, finding->sizes);
    return fix->len ? runtime_reword(runtime, fix->str) : NULL;
}

char *finding_see_more(const struct finding *finding, const char *file)
{
    if (finding->holding && finding->holding->example)
        return g_strdup_printf("gcscope why %s %s", file, finding->holding->example);

    const struct sentence *sentence = finding->rule->see_more;
    while (sentence && sentence->text && !applies(sentence, finding->circumstances))
        sentence++;
    GString *command = g_string_new(sentence && sentence->text ? sentence->text : "report FILE");
    g_string_replace(command, "FILE", file, 1);
    return g_string_free(g_string_prepend(command, "gcscope "), false);
}

char *finding_advice(const struct finding *finding, const struct runtime_description *runtime)
{
    if (finding->verdict == VERDICT_CLEAR)
        return NULL;
    if (finding->verdict == VERDICT_UNKNOWN)
        return finding->need == NEED_ANOTHER_RUNTIME
                   ? g_strdup("Nothing that this runtime records can tell.")
                   : runtime_reword(runtime, runtime_need(runtime, finding->need));

    g_autofree char *cause = finding_cause(finding, runtime), *fix = finding_fix(finding, runtime);
    return g_strconcat(cause ? cause : "", cause && fix ? " " : "", fix, NULL);
}
