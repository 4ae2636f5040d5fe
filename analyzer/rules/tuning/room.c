/* Tuning rules about a collector that runs out of room, although the live data would fit. */
#include "analyzer/model/timeline/facts.h"
#include "analyzer/rules/tuning/rules.h"

#define HIGH_PROMOTION_SHARE 0.15
/* A heap with fewer regions than this cannot be divided well. */
#define LEAST_REGIONS 12

/* A heap in which so many large objects fit below the threshold for a cycle that their young pauses
 * and cycles no longer matter. The full collections go as soon as there is any room. */
static double heap_for_large(const struct tuning_evidence *evidence)
{
    const struct large_evidence *large = &evidence->large;
    double excess = fmax((large->started.ns - evidence->crowded.ns) / LEAST_COST_SHARE,
                         large->cycle_ns / HIGH_PAUSE_SHARE) /
                    evidence->elapsed_ns;
    double room_bytes = fmax(large->between_bytes, large->step_bytes) *
                        fmin(fmax(2 * excess, 2), large->started.count / 5);

    return fmax((evidence->floor.least_bytes + room_bytes) / evidence->collector->cycle_threshold,
                2 * heap_size(evidence));
}

/* Samples without sizes cannot show which objects are humongous, but nearly all such are arrays. */
static void name_array_site(const struct allocation_evidence *all, struct finding *finding)
{
    if (all->hottest_large.first.name || !(all->hottest.first.amount > all->hottest.total / 2) ||
        !all->hottest_type || !g_str_has_suffix(all->hottest_type, "[]"))
        return;
    SAY(finding, " The likely source is %s, which allocates %s of all bytes, chiefly as %s.",
        all->hottest.first.name, SHARE(all->hottest.first.amount, all->hottest.total),
        all->hottest_type);
}

/* Regions of twice the objects' size make them ordinary. If that size is unknown, the largest
 * regions that suit the heap help the most objects. Without sizes of spaces, those are advised only
 * if the heap's usual growth between two such collections would fit. */
static void advise_on_large(const struct tuning_evidence *evidence, struct finding *finding)
{
    const struct large_evidence *large = &evidence->large;
    double greatest_bytes = evidence->collector->greatest_region_bytes;
    double suiting_bytes =
        fmin(greatest_bytes, exp2(floor(log2(heap_size(evidence) / LEAST_REGIONS))));
    bool is_size_known = large->step_bytes > evidence->region_bytes;
    double needed_bytes = exp2(ceil(log2(2 * large->step_bytes)));

    if (is_size_known && needed_bytes <= greatest_bytes) {
        advise(evidence, finding, needed_bytes <= suiting_bytes ? TIP_REGION : TIP_REGION_AND_HEAP,
               (struct advised_sizes){ .bytes = needed_bytes, .heap_bytes = 16 * needed_bytes });
    } else if (!is_size_known && suiting_bytes > fmax(evidence->region_bytes, MB) &&
               (large->step_bytes > 0 || large->usual_between_bytes <= suiting_bytes / 2)) {
        advise(evidence, finding, TIP_REGION_FOR_SOME,
               (struct advised_sizes){ .bytes = suiting_bytes, .number = suiting_bytes / 2 / MB });
    } else {
        advise(evidence, finding, TIP_HEAP_FOR_LARGE,
               (struct advised_sizes){ .heap_bytes = heap_for_large(evidence),
                                       .bytes = greatest_bytes / 2 });
    }
}

static enum verdict judge_humongous(const struct tuning_evidence *evidence,
                                    const struct finding *general G_GNUC_UNUSED,
                                    struct finding *finding)
{
    const struct large_evidence *large = &evidence->large;

    if (evidence->collector->greatest_region_bytes == 0) {
        SAY(finding, "%s starts no collections for humongous objects.", evidence->collector_name);
        return VERDICT_CLEAR;
    }
    if (isnan(evidence->general->collections.induced_count))
        return lacking(finding, NEED_DETAILS);
    SAY(finding, "Humongous allocations started %s of %s collections", COUNT(large->started.count),
        COUNT(evidence->blocking_count));
    SAY(finding, "%s.", large->cycle_ns > 0 ? ", besides the concurrent cycles that follow" : "");
    if (large->started.count < LEAST_COLLECTIONS ||
        large->started.count < evidence->blocking_count / 4)
        return VERDICT_CLEAR;

    if (!isnan(evidence->region_bytes))
        SAY(finding, " With regions of %s, any object over %s is humongous.",
            BYTES(evidence->region_bytes), BYTES(evidence->region_bytes / 2));
    if (large->step_bytes > evidence->region_bytes)
        SAY(finding, " They come and go in multiples of %s.", BYTES(large->step_bytes));
    blame_sites(finding, evidence->general->allocations.hottest_large, NEED_NOTHING);
    name_array_site(&evidence->general->allocations, finding);
    say_struggle(evidence, finding);
    finding->cost_ns = large->started.ns;
    if (!matters(evidence, large->started.ns) &&
        !(large->cycle_ns > HIGH_PAUSE_SHARE * evidence->elapsed_ns)) {
        SAY(finding, " That costs too little to matter.");
        return VERDICT_CLEAR;
    }
    advise_on_large(evidence, finding);
    return VERDICT_FOUND;
}

static bool is_for_large(const struct collection *gc)
{
    return gc->cause == CAUSE_LARGE_ALLOCATION;
}

const struct tuning_rule tuning_humongous_allocation = {
    .rule = { .id = "humongous-allocation",
              .title = "Humongous allocations keep starting collections",
              .cause =
                  "An object of over half a region goes straight to the old generation, in "
                  "regions of its own. Once that is full enough, each such allocation starts a "
                  "collection.",
              .see_more = SENTENCES(WHEN(HAS_ALLOCATIONS, "allocations FILE"),
                                    ALWAYS("pauses FILE --by reason")) },
    .judge = judge_humongous,
    .crowds_heap = always_crowds,
    .explains = is_for_large,
};

static enum verdict judge_promotion(const struct tuning_evidence *evidence,
                                    const struct finding *general G_GNUC_UNUSED,
                                    struct finding *finding)
{
    const struct promotion_evidence *promotion = &evidence->promotion;
    double live_bytes = evidence->floor.live_bytes;

    if (evidence->collector->style == COLLECTOR_CONCURRENT) {
        SAY(finding, "%s promotes nothing in a pause.", evidence->collector_name);
        return VERDICT_CLEAR;
    }
    if (promotion->young_count < LEAST_COLLECTIONS || promotion->allocated_bytes == 0)
        return with_few_collections(evidence->general, finding);

    double share = promotion->promoted_bytes / promotion->allocated_bytes;
    double each_bytes = promotion->promoted_bytes / promotion->young_count;
    SAY(finding, "Young collections promoted %s, %s of what was allocated.",
        BYTES(promotion->promoted_bytes), SHARE(fmin(share, 1), 1));
    /* The old generation must turn over again and again: dropping one large structure is no habit.
     */
    if (promotion->died_bytes < HIGH_PROMOTION_SHARE * promotion->allocated_bytes ||
        promotion->old_count < 3 || !(promotion->died_bytes > fmax(2 * live_bytes, 32 * MB)))
        return VERDICT_CLEAR;
    SAY(finding, " %s of that died in %s, which had to be collected %s times. Only %s stay alive.",
        BYTES(promotion->died_bytes), SPACE_TITLE(evidence->general, OLD),
        COUNT(promotion->old_count), BYTES(live_bytes));
    say_struggle(evidence, finding);
    finding->blame = "the size of the young generation";
    finding->cost_ns =
        promotion->old_ns + promotion->young_ns * promotion->died_bytes / promotion->promoted_bytes;
    if (finding->cost_ns < LEAST_PAUSED_NS ||
        finding->cost_ns < 4 * LEAST_COST_SHARE * evidence->elapsed_ns) {
        SAY(finding, " That costs too little to matter.");
        return VERDICT_CLEAR;
    }

    /* Those in use at one time survive each collection. If most of eden does, there may be more of
     * them than it holds, but never more than are alive. A survivor space is a tenth of the whole.
     */
    double in_use_bytes =
        share < 0.3 ? fmin(2 * each_bytes, live_bytes) : fmin(8 * each_bytes, live_bytes);
    double young_bytes = 12 * fmax(in_use_bytes, each_bytes);
    advise(evidence, finding, TIP_YOUNG_SIZE,
           (struct advised_sizes){ .young_bytes = young_bytes,
                                   .heap_bytes = 1.25 * young_bytes +
                                                 fmax(3 * live_bytes, heap_in_use(evidence) / 2) });
    return VERDICT_FOUND;
}

static bool is_for_room(const struct collection *gc)
{
    return gc->cause == CAUSE_ALLOCATION || gc->cause == CAUSE_UNKNOWN;
}

const struct tuning_rule tuning_premature_promotion = {
    .rule = { .id = "premature-promotion",
              .title = "Objects are promoted only to die soon after",
              .cause = "They outlive a young collection and overflow the survivor space, so they "
                       "are copied to the old generation, which costs far more to collect.",
              .see_more = SENTENCES(WHEN(HAS_ALLOCATIONS, "allocations FILE"),
                                    ALWAYS("collections FILE")) },
    .judge = judge_promotion,
    .crowds_heap = always_crowds,
    .explains = is_for_room,
};

static enum verdict judge_evacuation(const struct tuning_evidence *evidence,
                                     const struct finding *general G_GNUC_UNUSED,
                                     struct finding *finding)
{
    const struct collection_set *failed = &evidence->failed;

    if (failed->count == 0) {
        SAY(finding, "No collection was seen to run out of room for its survivors.");
        return VERDICT_CLEAR;
    }
    SAY(finding, "%s of %s collections found no room for their survivors (%s), and took %s.",
        COUNT(failed->count), COUNT(evidence->blocking_count), evidence->failure_name,
        TIME(failed->ns));
    if (evidence->crowded.count > 0)
        SAY(finding, " There %s %s full collection%s, which took %s.",
            whole(evidence->crowded.count) == 1 ? "was" : "were", COUNT(evidence->crowded.count),
            plural(evidence->crowded.count), TIME(evidence->crowded.ns));
    if (strcmp(evidence->failure_name, FAILURE_PROMOTION) == 0)
        finding->title = "Promotion fails for lack of room";
    finding->blame = "the heap limit";
    finding->cost_ns = fmin(failed->ns + evidence->crowded.ns, evidence->general->pauses.total_ns);

    double heap_bytes = roomy_heap(evidence, 2);
    advise(
        evidence, finding, TIP_HEAP_FOR_SURVIVORS,
        (struct advised_sizes){
            .heap_bytes = heap_bytes,
            .number = fmin(fmax(100 * evidence->most_survived_bytes / heap_bytes + 10, 15), 40) });
    return found_if(has_costly_failures(evidence));
}

const struct tuning_rule tuning_evacuation_failure = {
    .rule = { .id = "evacuation-failure",
              .title = "Evacuation fails for lack of free regions",
              .cause =
                  "A young collection copies its survivors to free space. When there is none, "
                  "it leaves them in place, which is slow and often ends in a full collection.",
              .see_more = SENTENCES(ALWAYS("collections FILE --sort pause")) },
    .judge = judge_evacuation,
    .crowds_heap = always_crowds,
    .explains = is_short_of_room,
};

/* The program would allocate faster if it were not held up, and a cycle needs room for all that
 * is allocated while it and the one before it run. */
static double heap_for_cycles(const struct tuning_evidence *evidence, double held_up_ns)
{
    double running_share =
        evidence->has_times ? fmax(1 - held_up_ns / evidence->elapsed_ns, 0.1) : 1;
    double cycle_bytes = evidence->allocated_per_ns / running_share * evidence->usual_cycle_ns;
    double growth = fmin(2 + 25 * (1 - running_share), 8);

    return fmax(
        roomy_heap(evidence, growth),
        fmin(fmax(evidence->floor.least_bytes, 0) + 6 * cycle_bytes, 8 * heap_size(evidence)));
}

static enum verdict judge_stalls(const struct tuning_evidence *evidence,
                                 const struct finding *general G_GNUC_UNUSED,
                                 struct finding *finding)
{
    const struct wait_evidence *stalls = &evidence->stalls;

    if (stalls->count == 0) {
        SAY(finding, isnan(stalls->all_count) ? "Its threads wait for memory only in pauses."
                                              : "No thread had to wait for memory.");
        return VERDICT_CLEAR;
    }
    say_stalls(evidence, finding);
    SAY(finding, " These are no pauses, so pause times do not show them. The longest took %s",
        TIME(stalls->longest_ns));
    if (stalls->worst)
        SAY(finding, ", in thread \"%s\"", stalls->worst);
    SAY(finding, ".");
    if (!isnan(evidence->usual_cycle_ns))
        SAY(finding, " A cycle takes about %s.", TIME(evidence->usual_cycle_ns));
    finding->blame = "the heap limit";
    finding->cost_ns = stalls->total_ns;
    advise(evidence, finding, TIP_HEAP_FOR_CYCLES,
           (struct advised_sizes){ .heap_bytes = heap_for_cycles(evidence, stalls->total_ns) });
    return found_if(has_costly_stalls(evidence));
}

const struct tuning_rule tuning_allocation_stall = {
    .rule = { .id = "allocation-stall",
              .title = "Threads stall until a cycle frees memory",
              .cause = "The program fills the heap before the concurrent collector has finished.",
              .see_more = SENTENCES(ALWAYS("pauses FILE --by stall")) },
    .judge = judge_stalls,
    .crowds_heap = always_crowds,
};

static void advise_on_full(const struct tuning_evidence *evidence, struct finding *finding)
{
    const struct collection_set *full = &evidence->crowded;

    if (evidence->growing_ns > full->ns / 2 &&
        evidence->peak_committed_bytes < 0.75 * evidence->limit_bytes) {
        finding->own_cause = "The heap starts small, and is collected in full before each step by "
                             "which it grows.";
        advise(evidence, finding, TIP_INITIAL_HEAP,
               (struct advised_sizes){ .heap_bytes = fmin(fmax(4 * evidence->peak_committed_bytes,
                                                               roomy_heap(evidence, 0)),
                                                          0.85 * evidence->limit_bytes) });
    } else if (evidence->collector->style == COLLECTOR_BLOCKING) {
        advise(evidence, finding, TIP_HEAP_FOR_FEWER_PAUSES,
               (struct advised_sizes){ .heap_bytes = heap_for_fewer_pauses(evidence) });
    } else {
        double heap_bytes = heap_for_cycles(evidence, full->ns);
        finding->own_cause = "The heap filled before a concurrent cycle could free it, so the "
                             "collector stopped the program for all of the work.";
        /* A cycle should start soon after the old generation holds more than the live data. */
        advise(
            evidence, finding, TIP_HEAP_FOR_CYCLES,
            (struct advised_sizes){
                .heap_bytes = heap_bytes,
                .number = fmin(fmax(150 * evidence->floor.live_bytes / heap_bytes + 10, 35), 70) });
    }
}

static enum verdict judge_full(const struct tuning_evidence *evidence,
                               const struct finding *general G_GNUC_UNUSED, struct finding *finding)
{
    const struct collection_set *full = &evidence->crowded;
    bool is_concurrent = evidence->collector->style == COLLECTOR_CONCURRENT;

    if (full->count == 0) {
        SAY(finding, "No full collection came for lack of room.");
        return evidence->general->collections.count > 0
                   ? VERDICT_CLEAR
                   : with_few_collections(evidence->general, finding);
    }
    SAY(finding,
        "%s of %s collections were %s, for lack of room. They took %s, %s of all pauses, "
        "and the longest %s.",
        COUNT(full->count), COUNT(evidence->general->collections.count),
        is_concurrent ? "degenerated or full" : "full", TIME(full->ns),
        SHARE(full->ns, evidence->general->pauses.total_ns), TIME(full->longest_ns));
    if (evidence->lost_cycles > 0) {
        SAY(finding, " %s of them took over from a concurrent cycle (%s).",
            COUNT(fmin(evidence->lost_cycles, full->count)), evidence->lost_cycle_name);
        finding->title = is_concurrent ? "Cycles degenerate into long pauses"
                                       : "Concurrent mode failures stop the program";
    }
    if (evidence->floor.is_certain)
        SAY(finding, " %s stay alive.", BYTES(evidence->floor.live_bytes));
    finding->blame = "the size of the heap";
    finding->cost_ns = full->ns;
    advise_on_full(evidence, finding);
    return found_if(has_costly_full_collections(evidence));
}

const struct tuning_rule tuning_full_blocking = {
    .rule = { .id = "full-blocking",
              .title = "Full collections keep stopping the program",
              .cause = "The old generation fills quickly, and each full collection visits all that "
                       "is alive.",
              .see_more = SENTENCES(ALWAYS("collections FILE --sort pause")) },
    .judge = judge_full,
    .crowds_heap = always_crowds,
    .explains = is_short_of_room,
};
