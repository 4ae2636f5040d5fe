/* Tuning rules about live data: whether it grows, and whether it fits. */
#include "analyzer/rules/judge/holdings.h"
#include "analyzer/rules/judge/pace.h"
#include "analyzer/rules/tuning/rules.h"

/* In a shorter run, growth is a fault only if it would fill the heap within this many such runs. */
#define NEAR_RUNS 10

/* A floor that rises was last measured some time ago, so less of it counts as crowding. */
#define LEAK_CROWDING 0.75

static const char *limit_words(const struct tuning_evidence *evidence)
{
    return evidence->limit_is_inferred ? "apparent limit" : "limit";
}

static bool is_crowded(const struct tuning_evidence *evidence)
{
    return fmax(evidence->floor.last_bytes, evidence->floor.live_bytes) >=
           LEAK_CROWDING * evidence->collector->crowded_share * evidence->limit_bytes;
}

/* The limit flattens the end of such a run, so its trend would pass for levelling off. */
static bool grew_to_limit(const struct tuning_evidence *evidence)
{
    const struct floor_evidence *floor = &evidence->floor;

    return floor->is_certain && is_struggling(evidence) && floor->filling_share >= 0.5 &&
           is_crowded(evidence) && floor->peak_live_bytes >= 0.8 * evidence->limit_bytes &&
           floor->first_bytes < floor->peak_live_bytes / 2;
}

/* A job that loads its data, works on it and exits looks like a leak all along. One pile of sampled
 * objects, or one place or site that has the growth, would tell the two apart. */
static bool may_be_batch_job(const struct tuning_evidence *evidence)
{
    const struct evidence *general = evidence->general;
    const struct growth_evidence *growth = &general->growth;

    return general->ending.exit_status == 0 && evidence->elapsed_ns < LONG_RUN_NS &&
           !(general->memory.failures > 0) && !growth->followed.type &&
           !(growth->placed_share >= 0.5) && !(growth->site_share >= 0.4);
}

static struct floor_pace pace_of(const struct tuning_evidence *evidence)
{
    const struct floor_evidence *floor = &evidence->floor;

    return (struct floor_pace){ .bytes_per_ns = evidence->has_times ? floor->bytes_per_ns : NAN,
                                .span_ns = floor->span_ns,
                                .last_bytes = floor->last_bytes,
                                .since_ns = evidence->general->end_ns - floor->last_ns,
                                .limit_bytes = evidence->limit_bytes,
                                .limit_words = limit_words(evidence),
                                .has_ended = evidence->has_ended };
}

/* A few measures are noisy, so a flat last step does not prove that a large rise is over. */
static bool rises_unsteadily(const struct tuning_evidence *evidence)
{
    const double *lows = evidence->floor.trend.lows;
    double last_bytes = lows[TREND_PARTS - 1], rise = last_bytes - lows[1];

    return rise >= fmax(8 * MB, lows[1] / 2) && last_bytes - lows[2] >= rise / 3 &&
           !(evidence->general->growth.last_collection_share < 0.5);
}

static enum verdict leave_undecided(struct finding *finding)
{
    SAY(finding, " The program then ran to its end, and no one place or site is known to have that "
                 "growth, so this may be a batch job that needs its data.");
    return lacking(finding, NEED_GROWTH);
}

static enum verdict judge_floor(const struct tuning_evidence *evidence, struct finding *finding)
{
    const struct floor_evidence *floor = &evidence->floor;
    const double *lows = floor->trend.lows;
    double rise = trend_rise(&floor->trend);

    if (grew_to_limit(evidence)) {
        SAY(finding,
            "What stays alive after collections grew from %s to %s, %s of the heap's %s of "
            "%s%s.",
            BYTES(floor->first_bytes), BYTES(floor->peak_live_bytes),
            SHARE(fmin(floor->peak_live_bytes, evidence->limit_bytes), evidence->limit_bytes),
            limit_words(evidence), BYTES(evidence->limit_bytes),
            evidence->has_ended ? "" : ", so memory has run out or is about to");
        if (may_be_batch_job(evidence))
            return leave_undecided(finding);
        finding->cost_bytes = floor->peak_live_bytes - floor->first_bytes;
        finding->urgency = URGENCY_STUCK;
        return VERDICT_FOUND;
    }
    if (!has_many_collections(evidence->general) || isnan(rise))
        return lacking(finding, NEED_MORE_COLLECTIONS);
    bool rises = rise >= fmax(2 * MB, 0.1 * lows[1]) &&
                 !(evidence->general->growth.last_collection_share < 0.5);
    /* The lowest point of a rising part is its first, so the latest measure says more. */
    double end_bytes = fmax(lows[TREND_PARTS - 1], rises ? floor->last_bytes : NAN);
    SAY(finding, "The heap's floor, which is what collections leave, went from %s to %s.",
        BYTES(lows[1]), BYTES(end_bytes));
    if (!floor->is_certain && evidence->collector->style == COLLECTOR_CONCURRENT)
        SAY(finding, " That includes what was allocated during each cycle.");
    if (!rises && rises_unsteadily(evidence)) {
        SAY(finding, " It did not rise steadily, so a longer run must show whether that goes on.");
        return lacking(finding, NEED_GROWTH);
    }
    if (!rises)
        return VERDICT_CLEAR;
    if (!(floor->last_bytes >= fmax(lows[1] + rise / 2, lows[2] + rise / 10))) {
        SAY(finding, " No collection of %s came late enough to show whether that is alive.",
            SPACE_TITLE(evidence->general, OLD));
        return lacking(finding,
                       floor->span_ns >= LONG_RUN_NS ? NEED_GROWTH : NEED_MORE_COLLECTIONS);
    }
    if (may_be_batch_job(evidence))
        return leave_undecided(finding);
    pace_say(pace_of(evidence), finding);
    finding->cost_bytes = end_bytes - lows[1];
    if (floor->span_ns >= LONG_RUN_NS ||
        pace_time_left_ns(pace_of(evidence)) < NEAR_RUNS * floor->span_ns)
        return VERDICT_FOUND;
    SAY(finding, " In so short a run, that may be the program loading its data.");
    return lacking(finding, NEED_GROWTH);
}

/* Snapshots say what grows, so the general rule judges them. */
static enum verdict judge_leak(const struct tuning_evidence *evidence,
                               const struct finding *general, struct finding *finding)
{
    const struct growth_evidence *growth = &evidence->general->growth;

    if (general->verdict == VERDICT_FOUND && general->holding) {
        adopt(general, finding);
        pace_say(pace_of(evidence), finding);
        return VERDICT_FOUND;
    }
    enum verdict verdict = judge_floor(evidence, finding);
    if (verdict != VERDICT_FOUND)
        return growth->snapshots > 0 || general->holding ? adopt(general, finding) : verdict;

    say_struggle(evidence, finding);
    finding->blame = growth->site;
    tell_of_followed(finding, &growth->followed);
    advise(evidence, finding, TIP_LEAK,
           (struct advised_sizes){ .heap_bytes = 2 * heap_size(evidence) });
    return VERDICT_FOUND;
}

static char *leak_headline(const struct evidence *evidence G_GNUC_UNUSED,
                           const struct finding *finding)
{
    if (finding->verdict != VERDICT_FOUND)
        return NULL;
    return g_strdup_printf("Leak: the live heap grew by %s%s.", BYTES(finding->cost_bytes),
                           finding->urgency > URGENCY_USUAL ? ", until memory ran short" : "");
}

const struct tuning_rule tuning_leak = {
    .rule = { .id = "leak",
              .title = "The live heap keeps growing",
              .cause = "Something keeps these objects reachable.",
              .see_more = SENTENCES(WHEN(HAS_SNAPSHOT, "leaks FILE"), ALWAYS("collections FILE")),
              .headline = leak_headline },
    .judge = judge_leak,
    .crowds_heap = is_crowded,
    .explains = is_short_of_room,
};

static enum verdict judge_heap_too_small(const struct tuning_evidence *evidence,
                                         const struct finding *general G_GNUC_UNUSED,
                                         struct finding *finding)
{
    const struct floor_evidence *floor = &evidence->floor;
    const struct pause_evidence *pauses = &evidence->general->pauses;
    double crowded_bytes = evidence->collector->crowded_share * evidence->limit_bytes;

    if (isnan(evidence->limit_bytes))
        return lacking(finding, NEED_DETAILS);
    if (!floor->is_certain) {
        double most_bytes = fmin(floor->least_bytes, evidence->peak_bytes);
        if (most_bytes >= crowded_bytes)
            return lacking(finding, NEED_DETAILS);
        if (!isnan(most_bytes))
            SAY(finding, "Collections leave as little as %s, of the heap's limit of %s.",
                BYTES(most_bytes), BYTES(evidence->limit_bytes));
        return VERDICT_CLEAR;
    }

    /* A batch job needs room for all that it has loaded by its end. */
    double live_bytes = fmax(floor->live_bytes, may_be_batch_job(evidence) ? floor->last_bytes : 0);
    SAY(finding, "%s stay alive, which is %s of the heap's %s of %s.", BYTES(live_bytes),
        SHARE(fmin(live_bytes, evidence->limit_bytes), evidence->limit_bytes),
        limit_words(evidence), BYTES(evidence->limit_bytes));
    bool pauses_much = evidence->has_times && pauses->busiest_share > HIGH_PAUSE_SHARE &&
                       pauses->total_ns >= LEAST_PAUSED_NS &&
                       evidence->forced_ns < pauses->total_ns / 2;
    if (live_bytes < crowded_bytes || !(is_struggling(evidence) || pauses_much))
        return VERDICT_CLEAR;
    if (evidence->large.peak_bytes > live_bytes / 3)
        SAY(finding,
            " Up to %s of that are humongous objects, each of which takes whole regions of %s.",
            BYTES(evidence->large.peak_bytes), BYTES(evidence->region_bytes));
    say_struggle(evidence, finding);
    finding->blame = "the heap limit";
    finding->cost_ns = fmax(pauses->total_ns - evidence->forced_ns, 0) + evidence->stalls.total_ns;
    advise(evidence, finding, TIP_HEAP_FOR_LIVE_DATA,
           (struct advised_sizes){ .heap_bytes = roomy_heap(evidence, 2) });
    return VERDICT_FOUND;
}

const struct tuning_rule tuning_heap_too_small = {
    .rule = { .id = "heap-too-small",
              .title = "The heap is too small for its live data",
              .cause = "Each collection frees so little that the next one comes at once.",
              .see_more = SENTENCES(WHEN(HAS_SNAPSHOT, "leaks FILE"), ALWAYS("collections FILE")) },
    .judge = judge_heap_too_small,
    .crowds_heap = always_crowds,
    .explains = is_short_of_room,
};

/* The general rule takes all that a blocking collection leaves to be alive, which a concurrent
 * collector's last resort does not bear out. */
static enum verdict judge_memory_pressure(const struct tuning_evidence *evidence,
                                          const struct finding *general, struct finding *finding)
{
    const struct floor_evidence *floor = &evidence->floor;

    if (general->verdict != VERDICT_FOUND || general->urgency == URGENCY_FATAL ||
        !is_near_heap_limit(evidence->general) ||
        (floor->is_certain && floor->peak_live_bytes >= 0.8 * evidence->limit_bytes))
        return adopt(general, finding);
    SAY(finding, "The heap was nearly full at times, but much of that was new garbage.");
    return VERDICT_CLEAR;
}

const struct tuning_rule tuning_memory_pressure = {
    .rule = { .id = "memory-pressure", .title = "Memory is nearly used up" },
    .judge = judge_memory_pressure,
};
