/* Applies every rule to one process of a recording. */
#pragma once

#include "analyzer/rules/rule.h"
#include "analyzer/store/catalog.h"

struct diagnosis {
    struct evidence evidence;
    /* Of struct finding, one for each rule: those found, costliest first; then the unknown; then
     * the clear. */
    GArray *findings;
    GStringChunk *names;
};

/* `earlier`, which may be NULL, has an older snapshot to measure growth from. `notes`, which may
 * be NULL, hears of other processes. ERROR_NOT_RECORDED if there is nothing to examine. */
struct diagnosis *diagnosis_make(const struct scope *scope, const struct scope *earlier,
                                 struct table *notes, GError **error);
void diagnosis_free(struct diagnosis *diagnosis);

/* A row for each rule, or only for those found. The columns are rule, verdict, title, blame,
 * cost_ms, cost_bytes, cost_share, evidence and advice. */
void diagnosis_table(const struct diagnosis *diagnosis, bool only_found, struct table *out);

/* Notes which rules are clear, and what the unknown ones need. */
void diagnosis_note_rest(const struct diagnosis *diagnosis, struct table *out);

/* For reports: the findings alone, worst first. Input with nothing to examine gives no rows. */
bool doctor_findings_table(const struct scope *scope, struct table *out, GError **error);

typedef struct diagnosis Diagnosis; /* for g_autoptr(Diagnosis) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diagnosis, diagnosis_free)
