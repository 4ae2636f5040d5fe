#include "analyzer/rules/tuning/tuning.h"

#include "analyzer/analysis/timeline/period.h"
#include "analyzer/rules/tuning/rules.h"

#define RULE_ADDRESS(name) &tuning_##name,
static const struct tuning_rule *const tuning_rules[] = { EACH_TUNING_RULE(RULE_ADDRESS) };

/* These rest on another design of collector, or a tuning rule covers them under its own name. */
static const struct rule *const foreign_rules[] = {
    &rule_mid_life,           &rule_held_too_long,    &rule_loh_churn, &rule_loh_fragmentation,
    &rule_gen2_fragmentation, &rule_mixed_sizes,      &rule_pinning,   &rule_commit_churn,
    &rule_oversized_gen0,     &rule_too_many_threads,
};

/* What a heap without room leads to. */
static const char *const symptoms_of_crowding[] = {
    "heap-too-small",     "memory-pressure",  "humongous-allocation", "premature-promotion",
    "evacuation-failure", "allocation-stall", "full-blocking",        NULL,
};

/* What follows from too many pauses, whatever their cause. */
static const char *const symptoms_of_pausing[] = { "pause-share", "hot-allocation", "temporaries",
                                                   NULL };

const struct rule *tuning_rule_named(const char *id)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tuning_rules); i++) {
        if (g_ascii_strcasecmp(tuning_rules[i]->rule.id, id) == 0)
            return &tuning_rules[i]->rule;
    }
    return NULL;
}

static struct finding *find(GArray *findings, const char *id)
{
    for (guint i = 0; i < findings->len; i++) {
        if (strcmp(g_array_index(findings, struct finding, i).rule->id, id) == 0)
            return &g_array_index(findings, struct finding, i);
    }
    return NULL;
}

/* A tuning rule in the form of a general one, so that rule_apply can take it. */
struct application {
    struct rule rule; /* comes first */
    const struct tuning_rule *own;
    const struct tuning_evidence *evidence;
    const struct finding *general;
};

static enum verdict judge_application(const struct evidence *evidence G_GNUC_UNUSED,
                                      struct finding *finding)
{
    const struct application *application = (const void *)finding->rule;

    finding->rule = &application->own->rule;
    return application->own->judge(application->evidence, application->general, finding);
}

static void apply(const struct tuning_rule *rule, const struct tuning_evidence *evidence,
                  GArray *findings)
{
    struct finding *general = find(findings, rule->rule.id);
    struct application application = { rule->rule, rule, evidence, general };

    application.rule.judge = judge_application;
    struct finding finding = rule_apply(&application.rule, evidence->general);
    if (!general) {
        g_array_append_val(findings, finding);
        return;
    }
    g_string_free(general->evidence, true);
    *general = finding;
}

static void drop(GArray *findings, const struct rule *rule)
{
    struct finding *finding = find(findings, rule->id);

    g_string_free(finding->evidence, true);
    g_array_remove_index(findings, (guint)(finding - (struct finding *)(void *)findings->data));
}

/* A finding that blames a line of code or a holder has more to say than its cause does. */
static void fold(GArray *findings, const char *id, struct finding *teller)
{
    struct finding *symptom = find(findings, id);

    if (symptom == teller || symptom->verdict != VERDICT_FOUND || symptom->same_as ||
        symptom->holding)
        return;
    symptom->same_as = teller->same_as ? teller->same_as : teller->rule;
    if (symptom->urgency == URGENCY_FATAL) {
        SAY(teller, " %s", symptom->evidence->str);
        teller->urgency = URGENCY_FATAL;
    }
}

static void fold_all(GArray *findings, const char *const *ids, struct finding *teller)
{
    for (; *ids; ids++)
        fold(findings, *ids, teller);
}

static void tell_each_cause_once(const struct tuning_evidence *evidence, GArray *findings)
{
    const struct pause_evidence *pauses = &evidence->general->pauses;
    bool is_crowding_told = false;

    for (size_t i = 0; i < G_N_ELEMENTS(tuning_rules); i++) {
        const struct tuning_rule *rule = tuning_rules[i];
        struct finding *teller = find(findings, rule->rule.id);
        if (teller->verdict != VERDICT_FOUND)
            continue;
        bool crowds = !is_crowding_told && rule->crowds_heap && rule->crowds_heap(evidence);
        if (crowds)
            fold_all(findings, symptoms_of_crowding, teller);
        is_crowding_told |= crowds;
        /* A death in a heap that had room is then metaspace's doing, and -Xmx would not help. */
        if (rule == &tuning_metaspace && evidence->metadata.at_limit.count > 0 &&
            !is_near_heap_limit(evidence->general))
            fold(findings, "memory-pressure", teller);
        if (crowds || teller->cost_ns > pauses->total_ns / 3)
            fold_all(findings, symptoms_of_pausing, teller);
        if ((rule->explains && evidence->longest && rule->explains(evidence->longest)) ||
            (rule == &tuning_stalled_pause &&
             evidence->starvation.worst_real_ns > pauses->longest_ns / 2))
            fold(findings, "long-pause", teller);
    }
}

bool tuning_revise(struct diagnosis *diagnosis, const struct scope *scope, GError **error)
{
    struct tuning_evidence evidence;
    struct period period;

    if (!runtime_tuning(diagnosis->evidence.runtime) ||
        isnan(diagnosis->evidence.collections.count))
        return true;
    if (!period_open(scope, CAPABILITY_COLLECTIONS, NULL, &period, error) ||
        !tuning_gather(&period, &diagnosis->evidence, diagnosis->names, &evidence, error))
        return false;
    if (!evidence.tuning)
        return true;

    diagnosis->evidence.elapsed_ns = evidence.elapsed_ns;
    for (size_t i = 0; i < G_N_ELEMENTS(foreign_rules); i++)
        drop(diagnosis->findings, foreign_rules[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(tuning_rules); i++)
        apply(tuning_rules[i], &evidence, diagnosis->findings);
    tell_each_cause_once(&evidence, diagnosis->findings);
    return true;
}
