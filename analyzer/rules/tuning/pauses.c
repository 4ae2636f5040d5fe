/* Tuning rules about pauses that are forced, slow to begin, starved, too many or too long. */
#include "analyzer/rules/judge/pace.h"
#include "analyzer/rules/tuning/rules.h"

#define START_UP_PAUSES_NS (300 * MS)
/* In a smaller young generation, too little has died by the time of each collection. */
#define AMPLE_YOUNG_BYTES (128 * MB)

static enum verdict judge_forced(const struct tuning_evidence *evidence,
                                 const struct finding *general, struct finding *finding)
{
    const struct collection_evidence *all = &evidence->general->collections;
    const struct collection_set *forced = &evidence->forced;
    const char *call = evidence->tuning->forcing_call;

    if (general->verdict == VERDICT_UNKNOWN && isnan(all->induced_count))
        return lacking(finding, NEED_DETAILS);
    SAY(finding, "%s forced %s full collection%s", call, COUNT(forced->count),
        plural(forced->count));
    if (forced->count > 0)
        SAY(finding, ", which paused the program for %s, and the longest for %s",
            TIME(evidence->forced_ns), TIME(forced->longest_ns));
    SAY(finding, ".");

    double interval_ns = (forced->last_ns - forced->first_ns) / (forced->count - 1);
    if (forced->count >= 3 && evidence->has_times)
        SAY(finding, " One came every %s, on average.", format_long_time(interval_ns).text);
    finding->blame = ranking_blame(all->inducers) ? all->inducers.first.name : call;
    finding->cost_ns = evidence->forced_ns;
    advise(evidence, finding,
           fabs(interval_ns / (evidence->tuning->timer_seconds * SECOND) - 1) < 0.01
               ? TIP_FORCED_BY_TIMER
               : TIP_FORCED,
           (struct advised_sizes){ 0 });
    /* One after start-up and one before exit are deliberate; a habit is the fault. */
    return found_if(forced->count >= 3 && (matters(evidence, evidence->forced_ns) ||
                                           forced->ns > forced->count * LONG_PAUSE_NS));
}

static bool is_forced(const struct collection *gc)
{
    return gc->cause == CAUSE_INDUCED;
}

const struct tuning_rule tuning_induced_gc = {
    .rule = { .id = "induced-gc",
              .title = "The program forces full collections",
              .cause = "Each call stops the program to visit the whole heap, however much room "
                       "there is.",
              .see_more = SENTENCES(ALWAYS("pauses FILE --by reason")) },
    .judge = judge_forced,
    .explains = is_forced,
};

static enum verdict judge_safepoints(const struct tuning_evidence *evidence,
                                     const struct finding *general G_GNUC_UNUSED,
                                     struct finding *finding)
{
    const struct wait_evidence *waits = &evidence->safepoints;

    if (waits->all_count == 0)
        return lacking(finding, NEED_DETAILS);
    SAY(finding, "In %s of %s safepoints, the last thread took over %s to stop.",
        COUNT(waits->count), COUNT(waits->all_count), TIME(SLOW_SUSPENSION_NS));
    if (waits->count == 0)
        return VERDICT_CLEAR;
    SAY(finding, " The longest time to safepoint was %s, at %.3f s", TIME(waits->longest_ns),
        waits->longest_at_ns / SECOND);
    SAY(finding, "%s%s.", waits->worst ? ", for " : "", waits->worst ? waits->worst : "");
    SAY(finding, " The collector's own pause times leave this wait out.");
    finding->blame = "the last thread to stop";
    finding->cost_ns = waits->total_ns;
    advise(evidence, finding, TIP_SAFEPOINT,
           (struct advised_sizes){ .number = fmax(waits->total_ns / waits->count / 2 / MS, 10) });
    /* The scheduler alone can delay a thread now and then. */
    return found_if(waits->longest_ns > 2 * LONG_PAUSE_NS ||
                    (waits->count >= fmax(3, waits->all_count / 100) &&
                     waits->total_ns > 2 * LONG_PAUSE_NS && matters(evidence, waits->total_ns)));
}

const struct tuning_rule tuning_slow_suspension = {
    .rule = { .id = "slow-suspension",
              .title = "Threads are slow to reach a safepoint",
              .cause = "A pause begins only when every thread has stopped, and those that have "
                       "stopped wait for the last one.",
              .see_more = SENTENCES(ALWAYS("pauses FILE --by safepoint")) },
    .judge = judge_safepoints,
};

static enum verdict judge_paging(const struct tuning_evidence *evidence, struct finding *finding)
{
    const struct starvation_evidence *starved = &evidence->starvation;

    if (starved->paging_count < 3 || starved->paging_ns < starved->timed_ns / 4)
        return VERDICT_CLEAR;
    SAY(finding,
        " But %s long ones spent %s in the kernel, and only %s on the collector's own work.",
        COUNT(starved->paging_count), TIME(starved->paging_system_ns),
        TIME(starved->paging_user_ns));
    finding->title = "Pauses spend their time in the kernel";
    finding->own_cause = "The kernel is finding, clearing or reading back the heap's pages.";
    finding->blame = "page faults";
    finding->cost_ns = starved->paging_ns;
    advise(evidence, finding, TIP_PAGING,
           (struct advised_sizes){
               .heap_bytes = fmin(evidence->peak_committed_bytes, 0.85 * heap_size(evidence)) });
    return VERDICT_FOUND;
}

static enum verdict judge_starvation(const struct tuning_evidence *evidence,
                                     const struct finding *general, struct finding *finding)
{
    const struct starvation_evidence *starved = &evidence->starvation;
    double lost_ns = starved->real_ns - starved->processor_ns;

    /* What the kernel saw is exact. */
    if (evidence->general->pauses.watched_ns > 0)
        return adopt(general, finding);
    if (starved->timed_count == 0 && evidence->has_pauses &&
        !(evidence->general->pauses.longest_ns > LONG_PAUSE_NS / 2)) {
        SAY(finding, "No pause was long enough to have been held up.");
        return VERDICT_CLEAR;
    }
    if (starved->timed_count == 0)
        return lacking(finding, NEED_DETAILS);

    SAY(finding,
        "In %s of %s pauses, the real time was over twice the processor time of all threads.",
        COUNT(starved->count), COUNT(starved->timed_count));
    if (!(starved->worst_real_ns - starved->worst_processor_ns > evidence->pause_goal_ns ||
          (starved->count >= 3 && lost_ns > starved->timed_ns / 4 && lost_ns > 2 * LONG_PAUSE_NS)))
        return judge_paging(evidence, finding);

    SAY(finding,
        " Those took %s, and used the processors for %s. The worst took %s and used them "
        "for %s.",
        TIME(starved->real_ns), TIME(starved->processor_ns), TIME(starved->worst_real_ns),
        TIME(starved->worst_processor_ns));
    finding->blame = "the machine or the container";
    if (evidence->general->pauses.throttled_ns > lost_ns / 10) {
        SAY(finding, " Its cgroup was denied the CPU for %s.",
            TIME(evidence->general->pauses.throttled_ns));
        finding->blame = "the cgroup's CPU quota";
    }
    finding->cost_ns = lost_ns;
    double processors = fmax(ceil(starved->all_processor_ns / starved->timed_ns), 1);
    advise(evidence, finding, evidence->workers > processors ? TIP_STARVED : TIP_STARVED_ALONE,
           (struct advised_sizes){ .number = processors });
    return VERDICT_FOUND;
}

const struct tuning_rule tuning_stalled_pause = {
    .rule = { .id = "stalled-pause",
              .title = "Pauses take far longer than their work",
              .cause = "The collector's threads were not running: they waited for a processor, for "
                       "swapped pages or for the disk.",
              .see_more = SENTENCES(ALWAYS("collections FILE --sort pause")) },
    .judge = judge_starvation,
};

/* Whether young collections take most of the pauses, and a larger heap alone might leave the young
 * generation as it is. A collector that sizes it by itself is hindered only by a flag. */
static bool needs_young_size(const struct tuning_evidence *evidence)
{
    const struct promotion_evidence *promotion = &evidence->promotion;
    double least_share = evidence->collector->least_young_share;

    if (evidence->collector->style == COLLECTOR_CONCURRENT || !(promotion->eden_bytes > 0) ||
        promotion->young_ns < evidence->general->pauses.total_ns / 2)
        return false;
    return least_share == 0 || promotion->eden_bytes < least_share * heap_in_use(evidence) ||
           evidence->young_limit_bytes < evidence->limit_bytes / 2;
}

/* Eden is about two thirds of the young generation. The old one keeps the room that it has used. */
static void advise_on_young(const struct tuning_evidence *evidence, struct finding *finding)
{
    double eden_bytes = evidence->promotion.eden_bytes;
    double young_bytes = fmax(1.5 * excess_of_pauses(evidence) * eden_bytes,
                              fmin(AMPLE_YOUNG_BYTES, heap_size(evidence) / 3));
    double old_bytes =
        fmax(fmin(heap_in_use(evidence), 3 * evidence->peak_bytes), roomy_heap(evidence, 0));

    SAY(finding, " Eden is full after about %s of allocation, in a heap of %s.", BYTES(eden_bytes),
        BYTES(heap_in_use(evidence)));
    finding->blame = "the size of the young generation";
    finding->own_cause = "The young generation is small for what the program allocates, so it is "
                         "collected often, and its objects have little time to die.";
    advise(evidence, finding, TIP_YOUNG_FOR_FEWER_PAUSES,
           (struct advised_sizes){ .young_bytes = young_bytes,
                                   .heap_bytes = 1.25 * young_bytes + old_bytes });
}

static enum verdict judge_pause_share(const struct tuning_evidence *evidence,
                                      const struct finding *general, struct finding *finding)
{
    if (!evidence->has_times || !evidence->has_pauses)
        return lacking(finding, NEED_DETAILS);
    if (adopt(general, finding) != VERDICT_FOUND)
        return finding->verdict;
    finding->own_cause = NULL;
    if (needs_young_size(evidence))
        advise_on_young(evidence, finding);
    else
        advise(evidence, finding, TIP_HEAP_FOR_FEWER_PAUSES,
               (struct advised_sizes){ .heap_bytes = heap_for_fewer_pauses(evidence) });
    /* A heap that starts small pauses for about this long until it has found its size. */
    return found_if(evidence->general->pauses.total_ns >= START_UP_PAUSES_NS);
}

const struct tuning_rule tuning_pause_share = { .rule.id = "pause-share",
                                                .judge = judge_pause_share };

/* The general rule's limit is below what some collectors aim for. */
static enum verdict judge_long_pause(const struct tuning_evidence *evidence,
                                     const struct finding *general, struct finding *finding)
{
    if (!evidence->has_pauses)
        return lacking(finding, NEED_DETAILS);
    if (adopt(general, finding) != VERDICT_FOUND)
        return finding->verdict;
    if (evidence->general->pauses.longest_ns <= evidence->pause_goal_ns) {
        SAY(finding, " Up to %s is usual for this collector.", TIME(evidence->pause_goal_ns));
        return VERDICT_CLEAR;
    }
    finding->own_cause = NULL;
    if (evidence->general->pauses.longest_was_induced) {
        finding->own_cause = tuning_induced_gc.rule.cause;
        advise(evidence, finding, TIP_FORCED, (struct advised_sizes){ 0 });
    } else {
        bool is_concurrent = evidence->collector->style == COLLECTOR_CONCURRENT;
        /* The goal is an average, so it is set as far below the limit as the longest was above. */
        double goal_ms = evidence->pause_goal_ns / MS / 2 * evidence->pause_goal_ns /
                         evidence->general->pauses.longest_ns;
        advise(evidence, finding, TIP_SHORTER_PAUSES,
               (struct advised_sizes){ .heap_bytes = roomy_heap(evidence, is_concurrent ? 2 : 1),
                                       .number = 10 * floor(fmax(goal_ms, 50) / 10) });
    }
    return VERDICT_FOUND;
}

const struct tuning_rule tuning_long_pause = { .rule.id = "long-pause", .judge = judge_long_pause };
