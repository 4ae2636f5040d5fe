/* The rules for a runtime whose collector is chosen and tuned by flags. They speak in the
 * collector's own terms, and their advice gives a flag with a value.
 *
 * They run after the general rules. One that has the id of a general rule takes its place. */
#pragma once

#include "analyzer/rules/judge/judge.h"
#include "analyzer/rules/tuning/evidence.h"

/* A program that loads its data looks like a leak for a while, but not for this long. */
#define LONG_RUN_NS (300 * SECOND)

struct tuning_rule {
    struct rule rule; /* without `judge` and `remedy` */
    /* `general` is the finding of the general rule with the same id, or NULL. */
    enum verdict (*judge)(const struct tuning_evidence *evidence, const struct finding *general,
                          struct finding *finding);
    /* Whether a finding of this rule accounts for the heap's running out of room. May be NULL. */
    bool (*crowds_heap)(const struct tuning_evidence *evidence);
    /* Whether it accounts for that collection. May be NULL. */
    bool (*explains)(const struct collection *collection);
};

// clang-format off
/* X(name), each defined as tuning_name. A cause comes before what it may lead to. */
#define EACH_TUNING_RULE(X)                                                                       \
    X(leak) X(heap_too_small) X(metaspace) X(induced_gc) X(humongous_allocation)                  \
    X(premature_promotion) X(evacuation_failure) X(allocation_stall) X(full_blocking)             \
    X(slow_suspension) X(stalled_pause) X(native_memory) X(memory_pressure) \
    X(pause_share) X(long_pause)

// clang-format on
#define DECLARE_TUNING_RULE(name) extern const struct tuning_rule tuning_##name;
EACH_TUNING_RULE(DECLARE_TUNING_RULE)

/* Gives the finding its advice. */
void advise(const struct tuning_evidence *evidence, struct finding *finding, enum tip tip,
            struct advised_sizes values);

/* The general rule's finding stands. */
enum verdict adopt(const struct finding *general, struct finding *finding);

/* The most that the heap has committed or held. */
double heap_in_use(const struct tuning_evidence *evidence);

/* The heap's limit, or if that is unknown the most that it has held. */
double heap_size(const struct tuning_evidence *evidence);

/* A heap in which the live data is at ease, and that is at least `growth` times the present one. */
double roomy_heap(const struct tuning_evidence *evidence, double growth);

/* By what factor, from 2 to 10, pauses must become rarer to take half the share that is high. */
double excess_of_pauses(const struct tuning_evidence *evidence);

/* A heap with so much more free room that pauses take half the share that counts as high. */
double heap_for_fewer_pauses(const struct tuning_evidence *evidence);

/* For a rule whose every finding accounts for a crowded heap. */
bool always_crowds(const struct tuning_evidence *evidence);

/* Whether the collection is a full one or has failed, and nobody asked for it. */
bool is_short_of_room(const struct collection *collection);

/* Whether the collector has had trouble to find room. */
bool is_struggling(const struct tuning_evidence *evidence);

/* Adds a sentence on that trouble, if there was any. */
void say_struggle(const struct tuning_evidence *evidence, struct finding *finding);

/* Adds how long threads waited for memory. There must have been a stall. */
void say_stalls(const struct tuning_evidence *evidence, struct finding *finding);

bool has_costly_full_collections(const struct tuning_evidence *evidence);
bool has_costly_failures(const struct tuning_evidence *evidence);
bool has_costly_stalls(const struct tuning_evidence *evidence);

/* Whether so much time is worth an edit. Without the run's length, any noticeable time is. */
static inline bool matters(const struct tuning_evidence *evidence, double ns)
{
    return ns >= LEAST_COST_NS && !(ns < LEAST_COST_SHARE * evidence->elapsed_ns);
}

static inline const char *plural(double count)
{
    return whole(count) == 1 ? "" : "s";
}
