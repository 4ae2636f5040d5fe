#include "analyzer/rules/doctor.h"

#include "analyzer/base/order.h"
#include "analyzer/base/shell.h"
#include "analyzer/import/input.h"
#include "analyzer/rules/gather/gather.h"
#include "analyzer/rules/tuning/tuning.h"

static int compare_findings(const void *first, const void *second)
{
    const struct finding *a = first, *b = second;
    double a_share = fmax(a->cost_share, 0), b_share = fmax(b->cost_share, 0);

    if (a->verdict != b->verdict)
        return COMPARE_ASCENDING(a->verdict, b->verdict);
    if (!a->same_as != !b->same_as)
        return a->same_as ? 1 : -1;
    if (a->urgency != b->urgency)
        return COMPARE_DESCENDING(a->urgency, b->urgency);
    return COMPARE_DESCENDING(a_share, b_share);
}

static bool lies_inside(const char *lineage, const char *outer)
{
    return lineage && outer && *outer && g_str_has_prefix(lineage, outer);
}

static bool is_told_by(const struct finding *other, const struct finding *teller)
{
    const struct holding_evidence *told = teller->holding, *own = other->holding;
    /* Waste inside a holder that is only large is a problem of its own. */
    if (!own)
        return (teller->rule != &rule_leak_suspect || told->pattern || told->has_ended_items ||
                told->has_idle_items) &&
               lies_inside(other->lineage, told->lineage);
    return (told->holder && g_strcmp0(told->holder, own->holder) == 0) ||
           lies_inside(own->lineage, told->lineage) || lies_inside(told->lineage, own->lineage);
}

/* One leak may trip several rules. The first of them in this list tells of it. */
static void join_findings(GArray *list)
{
    static const struct rule *const tellers[] = { &rule_leak, &rule_second_leak,
                                                  &rule_native_memory, &rule_leak_suspect };
    struct finding *findings = (struct finding *)list->data, *end = findings + list->len;

    for (size_t i = 0; i < G_N_ELEMENTS(tellers); i++) {
        struct finding *teller = findings;
        while (teller < end && teller->rule != tellers[i])
            teller++;
        if (teller == end || !teller->holding || teller->same_as)
            continue;
        for (struct finding *other = findings; other < end; other++) {
            /* What is not certain never hides what is. */
            bool is_as_sure = teller->verdict == VERDICT_FOUND || teller->holding->is_harmless ||
                              other->verdict != VERDICT_FOUND;
            if (other != teller && !other->same_as && is_as_sure && is_told_by(other, teller))
                other->same_as = teller->rule;
        }
    }
}

static void add_second_leak(GArray *findings, const struct evidence *evidence)
{
    const struct finding *first = (const struct finding *)findings->data;
    while (first->rule != &rule_leak)
        first++;
    struct finding second = rule_apply(&rule_second_leak, evidence);
    if (first->verdict == VERDICT_FOUND && second.verdict == VERDICT_FOUND)
        g_array_append_val(findings, second);
    else
        g_string_free(second.evidence, true);
}

/* The arguments that make another command answer about the same input. */
static char *spell_input(const struct scope *scope)
{
    g_autofree char *file = scope->snapshot ? g_strdup_printf("%s@%" G_GINT64_FORMAT,
                                                              scope->store->name, scope->snapshot)
                                            : g_strdup(scope->store->name);
    g_autofree char *word = shell_word(file);
    for (const struct input *part = scope->store->origin; part && (part = part->next);) {
        g_autofree char *earlier = word, *next = shell_word(part->name);
        word = g_strconcat(earlier, " ", next, NULL);
    }
    g_autofree struct process_info *second = catalog_get_process(scope->store, 2, NULL);
    return scope->process && second && second->runtime
               ? g_strdup_printf("%s --process '#%" G_GINT64_FORMAT "'", word, scope->process)
               : g_steal_pointer(&word);
}

static char *spell_all_inputs(const struct scope *const *earlier, const char *last)
{
    GString *words = g_string_new(NULL);
    for (; earlier && *earlier; earlier++) {
        g_autofree char *word = spell_input(*earlier);
        g_string_append_printf(words, "%s ", word);
    }
    return g_string_free(g_string_append(words, last), false);
}

struct diagnosis *diagnosis_make(const struct scope *scope, const struct scope *const *earlier,
                                 struct table *notes, GError **error)
{
    g_autoptr(Diagnosis) diagnosis = g_new(struct diagnosis, 1);
    diagnosis->findings = g_array_new(false, false, sizeof(struct finding));
    diagnosis->input = spell_input(scope);
    diagnosis->all_inputs = spell_all_inputs(earlier, diagnosis->input);
    diagnosis->names = g_string_chunk_new(4096);
    if (!evidence_gather(scope, earlier, notes, diagnosis->names, &diagnosis->evidence, error))
        return NULL;

    for (const struct rule *const *rule = all_rules; *rule; rule++) {
        struct finding finding = rule_apply(*rule, &diagnosis->evidence);
        g_array_append_val(diagnosis->findings, finding);
    }
    add_second_leak(diagnosis->findings, &diagnosis->evidence);
    join_findings(diagnosis->findings);
    if (!tuning_revise(diagnosis, scope, error))
        return NULL;
    g_array_sort(diagnosis->findings, compare_findings);
    return g_steal_pointer(&diagnosis);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    for (guint i = 0; i < diagnosis->findings->len; i++)
        g_string_free(g_array_index(diagnosis->findings, struct finding, i).evidence, true);
    g_array_unref(diagnosis->findings);
    g_string_chunk_free(diagnosis->names);
    g_free(diagnosis->input);
    g_free(diagnosis->all_inputs);
    g_free(diagnosis);
}
