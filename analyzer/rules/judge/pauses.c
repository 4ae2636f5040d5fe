/* Rules about how long and how often the program is stopped. */
#include "analyzer/rules/judge/judge.h"

/* The time of the blocking full collections that nothing explains but a lack of room. */
static double crowded_full_ns(const struct collection_evidence *all)
{
    return all->blocking_full_ns - all->blocking_full_induced_ns - all->blocking_full_large_ns -
           all->blocking_full_pressure_ns;
}

/* If most of the time paused has a cause that the usual remedy would not touch, this names it. */
static const char *other_cause(const struct evidence *evidence)
{
    const struct pause_evidence *pauses = &evidence->pauses;
    const struct collection_evidence *all = &evidence->collections;
    double most_ns = pauses->total_ns / 2;

    if (pauses->slow_suspension_ns > most_ns)
        return "Most of that time went to waiting for threads to stop: see slow-suspension.";
    if (fmax(pauses->stalled_ns, pauses->runqueue_ns + pauses->blocked_ns) > most_ns)
        return "Most of that time was not the collector's own work: see stalled-pause.";
    if (all->large_ns > most_ns)
        return "Large allocations started most of these pauses, so reuse large buffers.";
    if (all->blocking_full_pressure_ns > most_ns)
        return "Declared memory outside the heap started most of these pauses: see full-blocking.";
    return NULL;
}

/* Background collections give no exact measure of what is alive, but they too follow one another
 * when the heap is nearly full. */
static bool cycles_lack_room(const struct evidence *evidence)
{
    return evidence->collections.full_ns > evidence->pauses.total_ns / 2 &&
           (evidence->memory.failures > 0 ||
            evidence->growth.last_full_bytes >= 0.75 * evidence->memory.heap_limit_bytes);
}

static enum verdict judge_pause_share(const struct evidence *evidence, struct finding *finding)
{
    const struct pause_evidence *pauses = &evidence->pauses;
    bool is_heavy = pauses->count >= 3 && pauses->total_ns > 10 * LEAST_COST_NS;
    if (!has_many_collections(evidence) && !is_heavy)
        return with_few_collections(evidence, finding);

    SAY(finding, "%s pauses took %s, %s of the run", COUNT(pauses->count), TIME(pauses->total_ns),
        SHARE(pauses->total_ns, evidence->elapsed_ns));
    if (pauses->busiest_window_ns < evidence->elapsed_ns)
        SAY(finding, " and %s of its busiest %s", SHARE(pauses->busiest_share, 1),
            TIME(pauses->busiest_window_ns));
    SAY(finding, ".");
    if (pauses->costliest_kind.name)
        SAY(finding, " %s of that went to %s.",
            SHARE(pauses->costliest_kind.amount, pauses->total_ns), pauses->costliest_kind.name);
    finding->blame = pauses->costliest_kind.name;
    finding->cost_ns = pauses->total_ns;
    due_to(finding, DUE_TO_CALLS, evidence->collections.induced_ns > pauses->total_ns / 2);
    due_to(finding, DUE_TO_FULL_HEAP,
           is_near_heap_limit(evidence) || is_near_untold_limit(evidence) ||
               cycles_lack_room(evidence) ||
               crowded_full_ns(&evidence->collections) > evidence->elapsed_ns / 2);
    finding->own_advice = other_cause(evidence);
    return found_if(pauses->busiest_share > HIGH_PAUSE_SHARE &&
                    pauses->total_ns >= LEAST_PAUSED_NS);
}

const struct rule rule_pause_share = {
    .id = "pause-share",
    .title = "Too much time paused",
    .judge = judge_pause_share,
    .cause = "Pauses grow with what survives and with how often the collector runs.",
    .remedy = SENTENCES(
        WHEN(DUE_TO_CALLS, "Remove the calls that ask for collections."),
        WHEN(DUE_TO_FULL_HEAP,
             "The heap seems nearly full, so keep less alive or give it more room."),
        UNLESS(DUE_TO_CALLS | DUE_TO_FULL_HEAP, "Update long-lived data in place, allocate less on "
                                                "hot paths, or give {young} more room.")),
    .see_more = SENTENCES(ALWAYS("pauses FILE")),
};

static enum verdict judge_long_pause(const struct evidence *evidence, struct finding *finding)
{
    const struct pause_evidence *pauses = &evidence->pauses;
    if (!(pauses->count > 0))
        return with_few_collections(evidence, finding);

    SAY(finding, "The longest pause took %s", TIME(pauses->longest_ns));
    if (pauses->longest_was_suspension)
        SAY(finding, ", mostly in waiting for threads to stop");
    else if (pauses->longest_phase)
        SAY(finding, ", mostly in the phase \"%s\"", pauses->longest_phase);
    SAY(finding, ". %s of %s took over %s", COUNT(pauses->over_limit_count), COUNT(pauses->count),
        TIME(LONG_PAUSE_NS));
    if (pauses->count >= 100)
        SAY(finding, ", and 99%% at most %s", TIME(pauses->p99_ns));
    SAY(finding, ".");
    if (pauses->longest_was_suspension)
        finding->own_advice =
            "The collector's work did not cause it: slow-suspension has the remedy.";
    due_to(finding, DUE_TO_FULL_COLLECTION, pauses->longest_was_full);
    finding->blame = pauses->longest_collection;
    finding->cost_ns = pauses->over_limit_ns;
    due_to(finding, DUE_TO_CALLS, pauses->longest_was_induced);
    return found_if(pauses->over_limit_count > 0);
}

const struct rule rule_long_pause = {
    .id = "long-pause",
    .title = "Long pause",
    .judge = judge_long_pause,
    .cause = "A pause grows with the number of live objects that it visits.",
    .remedy = SENTENCES(ALWAYS("Keep bulk data in a few flat arrays, not in many linked objects.")),
    .see_more = SENTENCES(ALWAYS("pauses FILE")),
};

static enum verdict judge_slow_suspension(const struct evidence *evidence, struct finding *finding)
{
    const struct pause_evidence *pauses = &evidence->pauses;
    if (!(pauses->count > 0))
        return with_few_details(evidence, finding);
    if (isnan(pauses->longest_suspension_ns))
        return lacking_details(evidence, finding);

    SAY(finding, "%s of %s pauses waited over %s for threads to stop; the longest wait was %s.",
        COUNT(pauses->slow_suspensions), COUNT(pauses->count), TIME(SLOW_SUSPENSION_NS),
        TIME(pauses->longest_suspension_ns));
    if (pauses->last_thread.name)
        SAY(finding, " In %s of them, %s was the last.", COUNT(pauses->last_thread.amount),
            pauses->last_thread.name);
    struct top_culprits threads = { .first = pauses->last_thread,
                                    .total = pauses->slow_suspensions };
    blame(finding, ranking_blame(threads), threads.first.name ? NEED_NOTHING : NEED_BLAME);
    finding->cost_ns = pauses->slow_suspension_ns;
    /* The scheduler alone can delay a thread now and then. */
    return found_if(pauses->longest_suspension_ns > LONG_PAUSE_NS ||
                    pauses->slow_suspensions >= fmax(3, pauses->count / 100));
}

const struct rule rule_slow_suspension = {
    .id = "slow-suspension",
    .title = "Threads are slow to stop",
    .judge = judge_slow_suspension,
    .cause = "Every thread waits for the last one.",
    .remedy = SENTENCES(ALWAYS("Break up long stretches that reach no safe point, and run no more "
                               "busy threads than there are processors.")),
    .see_more = SENTENCES(ALWAYS("pauses FILE")),
};

static enum verdict judge_by_kernel(const struct pause_evidence *pauses, struct finding *finding)
{
    double off_ns = pauses->runqueue_ns + pauses->blocked_ns;

    SAY(finding, "In %s of pauses, the collector waited %s for a processor and was blocked for %s.",
        TIME(pauses->watched_ns), TIME(pauses->runqueue_ns), TIME(pauses->blocked_ns));
    SAY(finding, " It took %s page faults.", COUNT(pauses->page_faults));
    finding->blame = pauses->runqueue_ns > pauses->blocked_ns ? "waiting for a processor"
                                                              : "blocked in the kernel";
    finding->cost_ns = off_ns;
    return found_if(off_ns >= LEAST_COST_NS && off_ns > 0.25 * pauses->watched_ns);
}

static enum verdict judge_by_work(const struct pause_evidence *pauses, struct finding *finding)
{
    SAY(finding, "%s of %s pauses took over %d times what their surviving bytes explain.",
        COUNT(pauses->stalls), COUNT(pauses->compared), STALL_FACTOR);
    if (pauses->stalls > 0)
        SAY(finding, " The worst, %s, lost %s.", pauses->worst_stall.name,
            TIME(pauses->worst_stall.amount));
    finding->blame = pauses->worst_stall.name;
    finding->cost_ns = pauses->stalled_ns;
    return found_if((pauses->stalls >= 3 || pauses->stalled_ns > LONG_PAUSE_NS) &&
                    pauses->stalled_ns > 0.25 * pauses->total_ns);
}

static enum verdict judge_stalled_pause(const struct evidence *evidence, struct finding *finding)
{
    const struct pause_evidence *pauses = &evidence->pauses;
    bool watched = pauses->watched_ns > 0;
    if (!watched && pauses->compared < LEAST_COLLECTIONS)
        return !has_many_collections(evidence)           ? with_few_collections(evidence, finding)
               : isnan(evidence->collections.gen0_bytes) ? lacking_details(evidence, finding)
                                                         : lacking(finding, NEED_MORE_COLLECTIONS);

    enum verdict verdict = (watched ? judge_by_kernel : judge_by_work)(pauses, finding);
    if (pauses->over_limit_count == 0)
        verdict = found_if_it_matters(evidence, finding, verdict == VERDICT_FOUND);
    if (pauses->throttled_ns > pauses->total_ns / 10) {
        SAY(finding, " Its cgroup was denied the CPU for %s.", TIME(pauses->throttled_ns));
        finding->blame = "the cgroup's CPU quota";
    }
    return verdict;
}

const struct rule rule_stalled_pause = {
    .id = "stalled-pause",
    .title = "Pauses are stalled from outside",
    .judge = judge_stalled_pause,
    .cause = "This time went to something other than the collector's own work.",
    .remedy =
        SENTENCES(ALWAYS("Give the process a processor of its own or a larger CPU quota, lower the "
                         "priority of what competes with it, and keep it out of swap.")),
    .see_more = SENTENCES(ALWAYS("pauses FILE")),
};

static enum verdict judge_full_blocking(const struct evidence *evidence, struct finding *finding)
{
    const struct collection_evidence *all = &evidence->collections;
    const struct pause_evidence *pauses = &evidence->pauses;
    if (!has_many_collections(evidence))
        return with_few_collections(evidence, finding);
    if (all->young_count + all->full_count < all->count)
        return lacking_details(evidence, finding);

    SAY(finding, "%s of %s collections were full and blocking", COUNT(all->blocking_full_count),
        COUNT(all->count));
    if (all->full_reason.name)
        SAY(finding, ", %s of them for the reason %s", COUNT(all->full_reason.amount),
            all->full_reason.name);
    SAY(finding, ". They took %s, %s of all pauses and %s of the run", TIME(all->blocking_full_ns),
        SHARE(all->blocking_full_ns, pauses->total_ns),
        SHARE(all->blocking_full_ns, evidence->elapsed_ns));
    if (pauses->busiest_window_ns < evidence->elapsed_ns)
        SAY(finding, ", and %s of its busiest %s", SHARE(pauses->busiest_full_share, 1),
            TIME(pauses->busiest_window_ns));
    SAY(finding, ".");
    finding->blame = all->full_reason.name;
    finding->cost_ns = all->blocking_full_ns;
    double much_ns = all->blocking_full_ns / 4;
    due_to(finding, DUE_TO_CALLS, all->blocking_full_induced_ns >= much_ns);
    due_to(finding, DUE_TO_LARGE_OBJECTS, all->blocking_full_large_ns >= much_ns);
    due_to(finding, DUE_TO_DECLARED_PRESSURE, all->blocking_full_pressure_ns >= much_ns);
    due_to(finding, DUE_TO_FULL_HEAP, crowded_full_ns(all) >= much_ns);

    /* Thrashing goes by time: many quick young collections may come between two full ones. A heap
     * that is still growing has a few full ones, so those are not enough. */
    bool take_most = all->blocking_full_ns > pauses->total_ns / 2;
    if (all->blocking_full_count >= 5 && all->blocking_full_ns >= LEAST_PAUSED_NS &&
        pauses->busiest_full_share > (take_most ? 1 : 2.5) * HIGH_PAUSE_SHARE)
        return VERDICT_FOUND;
    return found_if_it_matters(evidence, finding, all->blocking_full_count > all->count / 2);
}

const struct rule rule_full_blocking = {
    .id = "full-blocking",
    .title = "Full collections keep stopping the program",
    .judge = judge_full_blocking,
    .cause = "Each of these visits the whole heap.",
    .remedy = SENTENCES(WHEN(DUE_TO_CALLS, "Stop asking for them."),
                        UNLESS(DUE_TO_CALLS, "Keep less alive, or give the heap more room.")),
    .see_more = SENTENCES(ALWAYS("pauses FILE --by reason")),
};

static enum verdict judge_induced_gc(const struct evidence *evidence, struct finding *finding)
{
    const struct collection_evidence *all = &evidence->collections;
    if (isnan(all->count))
        return lacking(finding, NEED_COLLECTIONS);
    if (isnan(all->induced_count))
        return lacking_details(evidence, finding);

    SAY(finding, "The program asked for %s of its %s collections", COUNT(all->induced_count),
        COUNT(all->count));
    if (all->inducers.first.name)
        SAY(finding, ", %s of them at %s", COUNT(all->inducers.first.amount),
            all->inducers.first.name);
    SAY(finding, ".");
    finding->blame = ranking_blame(all->inducers);
    finding->cost_ns = all->induced_ns;
    /* One after start-up and one before exit are deliberate; a habit is the fault. */
    if (all->induced_ns > all->induced_count * LONG_PAUSE_NS)
        return found_if(all->induced_count >= 3);
    return found_if_it_matters(evidence, finding, all->induced_count >= 3);
}

const struct rule rule_induced_gc = {
    .id = "induced-gc",
    .title = "The program forces collections",
    .judge = judge_induced_gc,
    .cause = "A forced collection promotes whatever is in use, and comes before there is garbage "
             "enough to pay for it.",
    .remedy = SENTENCES(ALWAYS("Remove the call.")),
    .see_more = SENTENCES(ALWAYS("pauses FILE --by caller")),
};

static enum verdict judge_too_many_threads(const struct evidence *evidence, struct finding *finding)
{
    const struct collection_evidence *all = &evidence->collections;
    double processors = evidence->processors;
    double unused_share = all->unused_context_bytes / all->gen0_budget_bytes;
    double threads = fmax(all->threads, isnan(unused_share) ? evidence->allocations.threads : NAN);
    if (isnan(processors) || isnan(threads))
        return lacking_details(evidence, finding);

    SAY(finding, "Threads that allocate at a time: %s; processors: %s.", COUNT(threads),
        COUNT(processors));
    finding->blame = "the number of threads";
    finding->cost_ns = evidence->pauses.total_ns * fmin(unused_share, 1);
    /* With no figure for the waste, only a far larger crowd is sure to be one. */
    if (isnan(unused_share))
        return found_if(threads > fmax(8 * processors, 32) &&
                        evidence->pauses.total_ns > LEAST_COST_SHARE * evidence->elapsed_ns);
    SAY(finding, " They leave %s of %s unused.", SHARE(unused_share, 1),
        SPACE_TITLE(evidence, YOUNG));
    return found_if_it_matters(evidence, finding, threads > 4 * processors && unused_share > 0.1);
}

const struct rule rule_too_many_threads = {
    .id = "too-many-threads",
    .title = "Too many threads allocate",
    .judge = judge_too_many_threads,
    .cause =
        "Each thread claims a piece of {young}, and has to be stopped and scanned in every pause.",
    .remedy =
        SENTENCES(ALWAYS("Hand the work to a pool with about one thread for each processor.")),
    .see_more = SENTENCES(WHEN(HAS_ALLOCATIONS, "allocations FILE"), ALWAYS("collections FILE")),
};
