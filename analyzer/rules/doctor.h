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
    char *input;      /* the file as the user named it, quoted for a shell */
    char *all_inputs; /* the same, after the earlier dumps */
};

/* `earlier` is NULL, or has older snapshots to measure growth from, oldest first, and ends with
 * NULL. `notes`, which may be NULL, hears of other processes. ERROR_NOT_RECORDED if there is
 * nothing to examine. */
struct diagnosis *diagnosis_make(const struct scope *scope, const struct scope *const *earlier,
                                 struct table *notes, GError **error);
void diagnosis_free(struct diagnosis *diagnosis);

enum diagnosis_rows {
    DIAGNOSIS_EVERY_RULE,
    DIAGNOSIS_FOUND, /* one row for each problem, however many rules it trips */
    /* For text: those, and the verdicts that are not `found` but have a headline. */
    DIAGNOSIS_TO_READ,
};

/* docs/diagnoses.md describes the columns. In text, each row is a paragraph. */
void diagnosis_table(const struct diagnosis *diagnosis, enum diagnosis_rows rows,
                     struct table *out);

/* For text: a line for each rule, with its evidence and with what an unknown one needs. */
void diagnosis_rules_table(const struct diagnosis *diagnosis, struct table *out);

enum health {
    HEALTH_SICK,      /* some rule found a problem */
    HEALTH_UNDECIDED, /* none did, but one saw signs of a problem and lacks only the proof */
    HEALTH_UNKNOWN,   /* the input can rule nothing out */
    HEALTH_GOOD,
};

enum health diagnosis_health(const struct diagnosis *diagnosis);

/* Notes the signs of a problem that have no row in DIAGNOSIS_TO_READ. */
void diagnosis_note_undecided(const struct diagnosis *diagnosis, struct table *out);

/* Notes those too, then whether the input is healthy, and sums up the rules that found nothing. */
void diagnosis_note_rest(const struct diagnosis *diagnosis, struct table *out);

/* For reports: the findings alone, worst first. Input with nothing to examine gives no rows. */
bool doctor_findings_table(const struct scope *scope, struct table *out, GError **error);

/* The same as people read it, with the notes. */
bool doctor_findings_text(const struct scope *scope, struct table *out, GError **error);

typedef struct diagnosis Diagnosis; /* for g_autoptr(Diagnosis) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diagnosis, diagnosis_free)
