/* Rules about what the program allocates. */
#include "analyzer/rules/judge/judge.h"

/* Below this, a share of the allocation means little and is estimated badly. */
#define LEAST_ALLOCATED_BYTES (16 * MB)
/* A low estimate of the time to hand out and fill new memory, apart from any pause. */
#define ALLOCATION_NS_PER_BYTE 0.03

/* Allocation is paid for in the pauses that it brings on, less what has another explanation. */
static double allocation_pause_ns(const struct evidence *evidence)
{
    const struct pause_evidence *pauses = &evidence->pauses;
    double stalled_ns = fmax(pauses->stalled_ns, pauses->runqueue_ns + pauses->blocked_ns);
    double other_ns = fmax(pauses->slow_suspension_ns + stalled_ns, pauses->over_limit_ns);
    return fmax(evidence->collections.allocation_ns - other_ns, 0);
}

static double time_for(const struct evidence *evidence, double bytes)
{
    return allocation_pause_ns(evidence) * fmin(bytes / evidence->allocations.bytes, 1) +
           bytes * ALLOCATION_NS_PER_BYTE;
}

/* Short-lived garbage is what a generational collector is for: it is a fault only if it hurts. */
static bool allocation_hurts(const struct evidence *evidence)
{
    return has_many_collections(evidence) && allocation_pause_ns(evidence) >= LEAST_PAUSED_NS &&
           is_costly(evidence, allocation_pause_ns(evidence), HIGH_PAUSE_SHARE);
}

static void say_pauses(const struct evidence *evidence, struct finding *finding)
{
    SAY(finding, " The collections that allocation brings on take %s of the run.",
        SHARE(allocation_pause_ns(evidence), evidence->elapsed_ns));
}

static enum verdict judge_hot_allocation(const struct evidence *evidence, struct finding *finding)
{
    const struct allocation_evidence *all = &evidence->allocations;
    if (isnan(all->bytes))
        return lacking(finding, NEED_ALLOCATIONS);
    if (isnan(evidence->collections.count))
        return lacking(finding, NEED_COLLECTIONS);

    SAY(finding, "%s %s/s, %s of all bytes",
        all->hottest.first_is_type ? "Sites that have no names allocate"
                                   : "The busiest site allocates",
        BYTES(all->hottest.first.amount * SECOND / evidence->elapsed_ns),
        SHARE(all->hottest.first.amount, all->bytes));
    if (all->hottest_type)
        SAY(finding, ", %sas %s", all->hottest.first_is_type ? "" : "chiefly ", all->hottest_type);
    SAY(finding, ".");
    if (all->hottest.second.amount > 0.2 * all->bytes)
        SAY(finding,
            all->hottest.second_is_type ? " The type %s, from sites that have no names, takes %s."
                                        : " The next, %s, allocates %s.",
            all->hottest.second.name, SHARE(all->hottest.second.amount, all->bytes));
    say_pauses(evidence, finding);
    finding->blame = all->hottest.first.name;
    finding->cost_ns = time_for(evidence, all->hottest.first.amount);
    bool is_hot = all->hottest.first.amount > 0.2 * all->bytes && allocation_hurts(evidence);
    if (!is_hot || all->margin_bytes < all->bytes / 2)
        return found_if(is_hot);
    SAY(finding, " But a few samples stand for most of the bytes, so the site may be another.");
    return lacking(finding, NEED_ALLOCATIONS);
}

const struct rule rule_hot_allocation = {
    .id = "hot-allocation",
    .title = "One site drives the collections",
    .judge = judge_hot_allocation,
    .cause = "The more a program allocates, the more often it is paused for a collection.",
    .remedy = SENTENCES(ALWAYS(
        "Take the allocation out of the loop: make the object once and reuse it, or pool it.")),
    .see_more = SENTENCES(WHEN(HAS_ALLOCATIONS, "allocations FILE --by stack")),
};

static enum verdict judge_temporaries(const struct evidence *evidence, struct finding *finding)
{
    const struct allocation_evidence *all = &evidence->allocations;
    if (isnan(all->followed_bytes) || isnan(evidence->collections.count))
        return lacking(finding, NEED_LIFETIMES);
    if (!all->temporaries.first.name) {
        SAY(finding, "No site was seen to make only objects that die at once.");
        return all->followed_bytes > 0 || !allocation_hurts(evidence)
                   ? VERDICT_CLEAR
                   : lacking(finding, NEED_LIFETIMES);
    }

    SAY(finding, "%s, %s of all bytes, %s whose objects all but never outlive %s.",
        BYTES(all->temporaries.first.amount), SHARE(all->temporaries.first.amount, all->bytes),
        all->temporaries.first_is_type ? "are of one type" : "come from one site",
        runtime_space(evidence->runtime, SPACE_ROLE_YOUNG) ? SPACE_TITLE(evidence, YOUNG)
                                                           : "a collection");
    say_pauses(evidence, finding);
    finding->blame = all->temporaries.first.name;
    finding->cost_ns = time_for(evidence, all->temporaries.first.amount);
    return found_if(all->temporaries.first.amount > 0.2 * all->bytes && allocation_hurts(evidence));
}

const struct rule rule_temporaries = {
    .id = "temporaries",
    .title = "Temporaries need not be on the heap",
    .judge = judge_temporaries,
    .cause = "These objects hardly outlive the call that makes them.",
    .remedy = SENTENCES(ALWAYS("Put them on the stack, pass them by value, or reuse one.")),
    .see_more = SENTENCES(WHEN(HAS_ALLOCATIONS, "allocations FILE --by stack")),
};

static enum verdict judge_kind(const struct evidence *evidence, const struct kind_evidence *kind,
                               const char *plural, struct finding *finding)
{
    double all_bytes = evidence->allocations.bytes;
    if (isnan(kind->bytes))
        return lacking(finding, NEED_ALLOCATIONS);

    SAY(finding, "%s take %s, %s of all allocation", plural, BYTES(kind->bytes),
        SHARE(kind->bytes, all_bytes));
    SAY(finding, "%s%s.", kind->type ? ", chiefly as " : "", kind->type ? kind->type : "");
    blame_sites(finding, kind->sites, NEED_NOTHING);
    finding->cost_ns = time_for(evidence, kind->bytes);
    return found_if_it_matters(
        evidence, finding, kind->bytes > 0.2 * all_bytes && kind->bytes >= LEAST_ALLOCATED_BYTES);
}

static enum verdict judge_boxing(const struct evidence *evidence, struct finding *finding)
{
    const struct heap_evidence *heap = &evidence->heap;
    bool heap_is_boxes = heap->boxed.amount > 0.1 * heap->bytes && heap->boxed.amount >= MB;

    if (evidence->runtime->dumps.boxes && isnan(heap->bytes) &&
        !runtime_need(evidence->runtime, NEED_ALLOCATIONS))
        return lacking(finding, NEED_SNAPSHOT);
    if (!heap_is_boxes && (!isnan(evidence->allocations.boxed.bytes) || isnan(heap->boxed.amount)))
        return judge_kind(evidence, &evidence->allocations.boxed, "Boxed values", finding);
    SAY(finding, "Boxed values take %s, %s of the heap.", BYTES(heap->boxed.amount),
        SHARE(heap->boxed.amount, heap->bytes));
    finding->blame = heap->boxed.name;
    finding->cost_bytes = heap->boxed.amount;
    return found_if(heap_is_boxes);
}

const struct rule rule_boxing = {
    .id = "boxing",
    .title = "Values are boxed",
    .judge = judge_boxing,
    .cause = "Each value that is passed or stored as an object gets an object of its own.",
    .remedy = SENTENCES(ALWAYS("Keep small values unboxed: as tagged integers, as plain fields, or "
                               "in an array of the value type.")),
    .see_more = SENTENCES(WHEN(HAS_ALLOCATIONS, "allocations FILE --by stack"),
                          WHEN(HAS_SNAPSHOT, "types FILE")),
};

static enum verdict judge_closures(const struct evidence *evidence, struct finding *finding)
{
    return judge_kind(evidence, &evidence->allocations.closures, "Closures", finding);
}

const struct rule rule_closures = {
    .id = "closures",
    .title = "Closures are made on a hot path",
    .judge = judge_closures,
    .cause = "Each time that a function captures a variable, an object is made for it.",
    .remedy = SENTENCES(ALWAYS(
        "Make the closure once, outside the loop, or pass what it captures as an argument.")),
    .see_more = SENTENCES(WHEN(HAS_ALLOCATIONS, "allocations FILE --by stack")),
};

/* A run among samples is real, since chance does not sort sizes. The lack of one proves little. */
static enum verdict judge_runs(const struct evidence *evidence,
                               const struct sequence_evidence *runs, double least_runs,
                               bool samples_suffice, struct finding *finding)
{
    const struct allocation_evidence *all = &evidence->allocations;
    double least_bytes = fmax(0.2 * all->bytes, LEAST_ALLOCATED_BYTES / 2);

    finding->blame =
        runs->site_bytes >= LEAST_BLAMED_SHARE * runs->discarded_bytes ? runs->site : NULL;
    finding->cost_ns = time_for(evidence, runs->discarded_bytes);
    if (runs->runs >= least_runs && runs->discarded_bytes > least_bytes) {
        SAY(finding, " The outgrown copies take %s, %s of all allocation.",
            BYTES(runs->discarded_bytes), SHARE(runs->discarded_bytes, all->bytes));
        if (runs->site_bytes < 0.95 * runs->discarded_bytes)
            SAY(finding, " It has several callers, and %s of that is from %s.",
                SHARE(runs->site_bytes, runs->discarded_bytes), runs->site);
        return found_if_it_matters(evidence, finding, true);
    }
    g_string_truncate(finding->evidence, 0);
    SAY(finding,
        "Sites whose objects vary in size allocate %s of all bytes, and outgrown copies were seen "
        "to take %s.",
        SHARE(all->resizable_bytes, all->bytes), SHARE(runs->discarded_bytes, all->bytes));
    if (!all->exact)
        SAY(finding, " Samples show such copies only of large objects.");
    return all->exact || samples_suffice || all->resizable_bytes < least_bytes / 2
               ? VERDICT_CLEAR
               : lacking(finding, NEED_EXACT_ALLOCATIONS);
}

static enum verdict judge_string_concatenation(const struct evidence *evidence,
                                               struct finding *finding)
{
    const struct sequence_evidence *runs = &evidence->allocations.appended;
    if (isnan(evidence->allocations.bytes))
        return lacking(finding, NEED_ALLOCATIONS);

    SAY(finding, "One site makes each %s a little longer than the last, up to %s%s times in a row.",
        runs->type, evidence->allocations.exact ? "" : "at least ", COUNT(runs->longest_run));
    return judge_runs(evidence, runs, 1, false, finding);
}

const struct rule rule_string_concatenation = {
    .id = "string-concatenation",
    .title = "A string is built by copying",
    .judge = judge_string_concatenation,
    .cause = "Each append copies all that came before.",
    .remedy =
        SENTENCES(ALWAYS("Use a builder: a buffer with room to spare, and one copy at the end.")),
    .see_more = SENTENCES(WHEN(HAS_ALLOCATIONS, "allocations FILE --by stack")),
};

static enum verdict judge_growth_by_doubling(const struct evidence *evidence,
                                             struct finding *finding)
{
    const struct sequence_evidence *runs = &evidence->allocations.doubled;
    if (isnan(evidence->allocations.bytes))
        return lacking(finding, NEED_ALLOCATIONS);

    SAY(finding, "One site grew a %s by doubling %s times over, through up to %s sizes.",
        runs->type, COUNT(runs->runs), COUNT(runs->longest_run));
    /* Doubling is the right way to grow once to a size that nobody knew. Where there can only be
     * samples they have to do, and they take in nearly every large array. */
    return judge_runs(evidence, runs, 3, !evidence->runtime->records.every_allocation, finding);
}

const struct rule rule_growth_by_doubling = {
    .id = "growth-by-doubling",
    .title = "Arrays are regrown from small",
    .judge = judge_growth_by_doubling,
    .cause = "Each time that an array is outgrown, it is copied and the old one becomes garbage.",
    .remedy = SENTENCES(ALWAYS(
        "Presize the array to its final length, or keep it and reset its count for the next use.")),
    .see_more = SENTENCES(WHEN(HAS_ALLOCATIONS, "allocations FILE --by stack")),
};
