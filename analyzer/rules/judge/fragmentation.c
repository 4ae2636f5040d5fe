/* Rules about free space that the heap holds and cannot use. */
#include "analyzer/rules/judge/judge.h"

/* A collector leaves some slack on purpose, and compacts only when that pays. */
static bool is_fragmented(const struct space_evidence *space, double share)
{
    return space->idle_bytes >= 32 * MB &&
           space->idle_bytes > share * (space->idle_bytes + space->live_bytes);
}

static bool gen2_is_fragmented(const struct evidence *evidence)
{
    return is_fragmented(&evidence->fragmentation.small, 0.7);
}

static void describe(const struct space_evidence *space, const char *name, struct finding *finding)
{
    begin_with(finding, name);
    SAY(finding, " holds %s%s of idle free space", space->idle_is_bound ? "at most " : "",
        BYTES(space->idle_bytes));
    if (space->live_bytes > 0)
        SAY(finding, " between %s of objects, %s of its size", BYTES(space->live_bytes),
            SHARE(space->idle_bytes, space->idle_bytes + space->live_bytes));
    if (space->largest_gap_bytes > 0)
        SAY(finding, "; the largest gap is %s", BYTES(space->largest_gap_bytes));
    SAY(finding, ".");
    finding->cost_bytes = space->idle_bytes;
}

static enum verdict judge_loh_fragmentation(const struct evidence *evidence,
                                            struct finding *finding)
{
    const struct space_evidence *space = &evidence->fragmentation.large;
    if (!runtime_space(evidence->runtime, SPACE_ROLE_LARGE))
        return lacking(finding, NEED_ANOTHER_RUNTIME);
    if (isnan(space->idle_bytes))
        return lacking(finding, NEED_FULL_COLLECTION);

    describe(space, SPACE_TITLE(evidence, LARGE), finding);
    const char *maker = ranking_blame(evidence->allocations.hottest_large);
    if (!space->survivor && maker)
        SAY(finding, " The most large bytes are allocated at %s.", maker);
    blame(finding, space->survivor ? space->survivor : maker,
          isnan(evidence->allocations.bytes) ? NEED_ALLOCATIONS : NEED_NOTHING);
    return found_if(is_fragmented(space, 0.5));
}

const struct rule rule_loh_fragmentation = {
    .id = "loh-fragmentation",
    .title = "{large} is fragmented",
    .judge = judge_loh_fragmentation,
    .cause = "Large objects do not move, so each survivor keeps the space around it.",
    .remedy =
        SENTENCES(ALWAYS("Make the long-lived ones together, and pool buffers in a few sizes.")),
    .see_more = SENTENCES(WHEN(HAS_SNAPSHOT, "types FILE"), ALWAYS("collections FILE")),
};

static enum verdict judge_gen2_fragmentation(const struct evidence *evidence,
                                             struct finding *finding)
{
    const struct fragmentation_evidence *holes = &evidence->fragmentation;
    if (isnan(holes->small.idle_bytes))
        return lacking(finding, NEED_FULL_COLLECTION);

    describe(&holes->small, SPACE_TITLE(evidence, OLD), finding);
    if (holes->pins > 0)
        SAY(finding, " Pinned objects: %s.", COUNT(holes->pins));
    bool is_pinned = holes->stranded_bytes > holes->small.idle_bytes / 2 && holes->pinner;
    due_to(finding, DUE_TO_PINS, holes->stranded_bytes > holes->small.idle_bytes / 2);
    blame(finding,
          is_pinned               ? holes->pinner
          : holes->small.survivor ? holes->small.survivor
                                  : ranking_blame(evidence->allocations.tenured),
          isnan(evidence->allocations.followed_bytes) ? NEED_LIFETIMES : NEED_NOTHING);
    return found_if(gen2_is_fragmented(evidence));
}

const struct rule rule_gen2_fragmentation = {
    .id = "gen2-fragmentation",
    .title = "{old} is fragmented",
    .judge = judge_gen2_fragmentation,
    .cause = "A few scattered survivors keep the space around them.",
    .remedy = SENTENCES(ALWAYS("Make long-lived objects together, apart from short-lived ones."),
                        WHEN(DUE_TO_PINS, "Unpin them, so that they can be moved.")),
    .see_more = SENTENCES(WHEN(HAS_SNAPSHOT, "types FILE"), ALWAYS("collections FILE")),
};

static enum verdict judge_mixed_sizes(const struct evidence *evidence, struct finding *finding)
{
    const struct fragmentation_evidence *holes = &evidence->fragmentation;
    if (isnan(holes->small.idle_bytes))
        return lacking(finding, NEED_FULL_COLLECTION);
    if (!gen2_is_fragmented(evidence)) {
        begin_with(finding, SPACE_TITLE(evidence, OLD));
        SAY(finding, " is not fragmented.");
        return VERDICT_CLEAR;
    }
    if (isnan(holes->small.median_gap_bytes))
        return lacking(finding,
                       evidence->runtime->records.free_gaps ? NEED_DETAILS : NEED_ANOTHER_RUNTIME);
    if (isnan(holes->request_bytes))
        return lacking(finding, NEED_ALLOCATIONS);

    begin_with(finding, SPACE_TITLE(evidence, OLD));
    SAY(finding, " has %s free, in gaps of typically %s, and the typical request is for %s.",
        BYTES(holes->small.idle_bytes), BYTES(holes->small.median_gap_bytes),
        BYTES(holes->request_bytes));
    finding->blame = holes->requester;
    finding->cost_bytes = holes->small.idle_bytes;
    return found_if(holes->small.median_gap_bytes < holes->request_bytes);
}

const struct rule rule_mixed_sizes = {
    .id = "mixed-sizes",
    .title = "New objects do not fit the gaps",
    .judge = judge_mixed_sizes,
    .cause = "The gaps that one size left are too small for the next.",
    .remedy = SENTENCES(ALWAYS("Allocate small long-lived objects together, apart from short-lived "
                               "buffers, and split large buffers into pieces of one size.")),
    .see_more =
        SENTENCES(WHEN(HAS_ALLOCATIONS, "allocations FILE"), WHEN(HAS_SNAPSHOT, "types FILE")),
};

static enum verdict judge_pinning(const struct evidence *evidence, struct finding *finding)
{
    const struct fragmentation_evidence *holes = &evidence->fragmentation;
    if (isnan(holes->stranded_bytes))
        return lacking(finding, runtime_need(evidence->runtime, NEED_COMPACTION) &&
                                        evidence->collections.count > 0
                                    ? NEED_COMPACTION
                                    : NEED_FULL_COLLECTION);
    if (holes->stranded_is_inferred && holes->pins < MANY_PINS) {
        SAY(finding,
            "Objects pinned at a compaction: %s, which is too few to keep it from closing its "
            "gaps.",
            COUNT(holes->pins));
        return VERDICT_CLEAR;
    }

    if (holes->stranded_is_inferred)
        SAY(finding, "A compaction that met %s pinned objects left %s of free space",
            COUNT(holes->pins), BYTES(holes->stranded_bytes));
    else
        SAY(finding, "%s pinned objects strand %s of free space", COUNT(holes->pins),
            BYTES(holes->stranded_bytes));
    if (holes->heap_bytes > 0)
        SAY(finding, ", %s of the heap", SHARE(holes->stranded_bytes, holes->heap_bytes));
    SAY(finding, ".");
    blame(finding, holes->pinner, NEED_DETAILS);
    finding->cost_bytes = holes->stranded_bytes;
    return found_if(holes->stranded_bytes >= 8 * MB &&
                    holes->stranded_bytes > 0.1 * holes->heap_bytes);
}

const struct rule rule_pinning = {
    .id = "pinning",
    .title = "Pins strand free space",
    .judge = judge_pinning,
    .cause = "A pinned object cannot move, so it keeps the space around it.",
    .remedy = SENTENCES(ALWAYS("Make long-lived buffers together, and unpin an object as soon as "
                               "the call that needs it returns.")),
    .see_more = SENTENCES(WHEN(HAS_SNAPSHOT, "types FILE"), ALWAYS("pauses FILE")),
};
