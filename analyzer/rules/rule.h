/* A rule is a pure function of the evidence. Missing evidence is never a pass. */
#pragma once

#include <glib.h>

#include "analyzer/rules/evidence.h"
#include "analyzer/rules/sizing.h"

/* In the order in which they are listed. */
enum verdict { VERDICT_FOUND, VERDICT_UNKNOWN, VERDICT_CLEAR };

/* Findings are ranked by this first, and then by their cost. */
enum urgency { URGENCY_USUAL, URGENCY_STUCK, URGENCY_FATAL };

struct finding {
    const struct rule *rule;
    enum verdict verdict;
    enum need need;
    unsigned
        circumstances; /* those of the evidence, and what the rule adds; they pick the advice */
    enum urgency urgency;
    bool is_negligible;     /* the fault is there, and is clear only because it costs so little */
    const char *title;      /* the rule's, unless it gives a closer one */
    const char *own_advice; /* replaces the rule's cause and remedy, where those do not apply */
    const char *own_cause;  /* goes with `own_advice`; may be NULL */
    GString *evidence;
    struct advised_sizes sizes;
    const char *blame; /* lasts as long as the evidence; may be NULL */
    /* If the blame is a path, people are shown its steps, and this name in its place. */
    struct steps_evidence steps;
    const char *culprit;
    bool blames_path;
    const struct holding_evidence *holding; /* in the evidence; NULL unless it is about one */
    const char *lineage; /* of its objects, if it has no holding; see struct holding_evidence */
    const struct rule *same_as; /* whose finding is about the same objects, and tells of them */
    double cost_ns, cost_bytes; /* NaN where the cost is not of that kind */
    double cost_share;          /* of the run's time or of the program's memory */
};

/* The texts may name spaces as runtime_reword describes. A finding's advice is the cause, and
 * then the remedy. */
struct rule {
    const char *id, *title;
    enum verdict (*judge)(const struct evidence *evidence, struct finding *finding);
    const char *cause;             /* why it happens, or why it hurts */
    const struct sentence *remedy; /* in general terms, for a runtime that has none of its own */
    /* The command to run next, without "gcscope", as "pauses FILE". The first that applies is
     * given. Without any, it is `report`. */
    const struct sentence *see_more;
    /* Optional. Gives a new sentence in place of the title and the cost, or NULL. With one, a
     * verdict of unknown or clear is shown in full too. */
    char *(*headline)(const struct evidence *evidence, const struct finding *finding);
};

/* Ends with NULL. */
extern const struct rule *const all_rules[];

const struct rule *rule_named(const char *id);

/* Free the finding's `evidence` with g_string_free. */
struct finding rule_apply(const struct rule *rule, const struct evidence *evidence);

/* What people are told to blame, or NULL. */
static inline const char *finding_culprit(const struct finding *finding)
{
    return finding->blame && finding->blames_path ? finding->culprit : finding->blame;
}

const char *verdict_name(enum verdict verdict);

/* These give new texts, or NULL if there is nothing to say. */
char *finding_cause(const struct finding *finding, const struct runtime_description *runtime);
char *finding_fix(const struct finding *finding, const struct runtime_description *runtime);
/* A whole command line. `file` is the input as a shell would be given it. */
char *finding_see_more(const struct finding *finding, const char *file);

/* The cause and the fix of a finding, or what to record for an unknown verdict, to be freed. NULL
 * if the verdict is clear. */
char *finding_advice(const struct finding *finding, const struct runtime_description *runtime);

// clang-format off
/* X(name), each defined in judge/ as rule_name. */
#define EACH_RULE(X)                                                                             \
    X(pause_share) X(long_pause) X(slow_suspension) X(stalled_pause) X(full_blocking)            \
    X(induced_gc) X(mid_life) X(held_too_long) X(hot_allocation) X(loh_churn)                    \
    X(loh_fragmentation) X(gen2_fragmentation) X(mixed_sizes) X(pinning) X(old_to_young)         \
    X(connectivity) X(commit_churn) X(missed_dispose) X(blocked_finalizer) X(too_many_threads)   \
    X(boxing) X(closures) X(string_concatenation) X(growth_by_doubling) X(temporaries) X(leak)   \
    X(leak_suspect) X(wasted_space) X(native_memory) X(memory_pressure) X(oversized_gen0)     \
    X(scanned_data) X(stray_pointer) X(splintered_heap) X(stuck_finalizer)

// clang-format on
#define DECLARE_RULE(name) extern const struct rule rule_##name;
EACH_RULE(DECLARE_RULE)
/* It is not among all_rules: it has a row only if it is found, and only beside a finding of `leak`.
 */
extern const struct rule rule_second_leak;
