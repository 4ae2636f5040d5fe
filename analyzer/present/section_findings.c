/* What the doctor found, its verdict on the whole, and every rule that it checked. */
#include "analyzer/present/sections.h"
#include "analyzer/rules/doctor.h"

bool section_add_findings(struct page *page, const struct scope *scope, const struct scope *earlier,
                          GError **error)
{
    static const char *const health_names[] = { [HEALTH_SICK] = "sick",
                                                [HEALTH_UNDECIDED] = "undecided",
                                                [HEALTH_UNKNOWN] = "unknown",
                                                [HEALTH_GOOD] = "good" };
    g_autoptr(GError) failure = NULL;
    const struct scope *series[] = { earlier, NULL };
    g_autoptr(Diagnosis) diagnosis = diagnosis_make(scope, earlier ? series : NULL, NULL, &failure);
    if (!diagnosis && failure->code == ERROR_NOT_RECORDED)
        return true;
    if (!diagnosis) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }

    g_autoptr(Table) findings = table_new(TABLE_UNLIMITED);
    g_autoptr(Table) rules = table_new(TABLE_UNLIMITED);
    diagnosis_table(diagnosis, DIAGNOSIS_TO_READ, findings);
    diagnosis_rules_table(diagnosis, rules);
    diagnosis_note_undecided(diagnosis, rules);
    page_add_table(page, "findings", findings);
    page_add_table(page, "rules", rules);
    page_add_text(page, "health", health_names[diagnosis_health(diagnosis)]);
    page_add_text(page, "input", diagnosis->input);
    return true;
}
