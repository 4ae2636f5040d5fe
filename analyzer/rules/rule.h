/* A rule is a pure function of the evidence. Missing evidence is never a pass. */
#pragma once

#include <glib.h>

#include "analyzer/rules/evidence.h"

/* In the order in which they are listed. */
enum verdict { VERDICT_FOUND, VERDICT_UNKNOWN, VERDICT_CLEAR };

/* What an unknown verdict lacks, or what would name the culprit of a finding that has none. */
enum need {
    NEED_NOTHING,
    NEED_ANOTHER_RUNTIME, /* nothing that can be had of this one would tell */
    NEED_COLLECTIONS,
    NEED_MORE_COLLECTIONS,
    NEED_DETAILS, /* of collections, which this trace does not give */
    NEED_FULL_COLLECTION,
    NEED_ALLOCATIONS,
    NEED_EXACT_ALLOCATIONS,
    NEED_LIFETIMES,
    NEED_FINALIZERS,
    NEED_SNAPSHOT,
    NEED_GROWTH,
    NEED_HOLDER, /* of what grows */
    NEED_LIVE_RECORDING,
    NEED_COMPLETE_INPUT,
    NEED_TYPE_NAMES,
    NEED_BLAME, /* for a pause: the thread or the field */
    NEED_COUNT
};

struct finding {
    const struct rule *rule;
    enum verdict verdict;
    enum need need;
    GString *evidence;
    const char *blame;          /* lasts as long as the evidence; may be NULL */
    double cost_ns, cost_bytes; /* NaN where the cost is not of that kind */
    double cost_share;          /* of the run's time or of the program's memory */
};

struct rule {
    const char *id, *title;
    enum verdict (*judge)(const struct evidence *evidence, struct finding *finding);
    /* A runtime that has none gets RUNTIME_OTHER's, which is put in general terms. */
    const char *remedies[RUNTIMES];
};

/* Ends with NULL. */
extern const struct rule *const all_rules[];

const struct rule *rule_named(const char *id);

/* Free the finding's `evidence` with g_string_free. */
struct finding rule_apply(const struct rule *rule, const struct evidence *evidence);

const char *verdict_name(enum verdict verdict);

/* The remedy for a finding, or what to record for an unknown verdict; NULL if it is clear. */
const char *finding_advice(const struct finding *finding, enum runtime runtime);

// clang-format off
/* X(name), each defined in judge/ as rule_name. */
#define EACH_RULE(X)                                                                             \
    X(pause_share) X(long_pause) X(slow_suspension) X(stalled_pause) X(full_blocking)            \
    X(induced_gc) X(mid_life) X(held_too_long) X(hot_allocation) X(loh_churn)                    \
    X(loh_fragmentation) X(gen2_fragmentation) X(mixed_sizes) X(pinning) X(old_to_young)         \
    X(connectivity) X(commit_churn) X(missed_dispose) X(blocked_finalizer) X(too_many_threads)   \
    X(boxing) X(closures) X(string_concatenation) X(growth_by_doubling) X(temporaries) X(leak)   \
    X(leak_suspect) X(wasted_space) X(native_memory) X(memory_pressure) X(oversized_gen0)

// clang-format on
#define DECLARE_RULE(name) extern const struct rule rule_##name;
EACH_RULE(DECLARE_RULE)
