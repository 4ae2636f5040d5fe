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
    SAY(finding, "%s holds %s of idle free space", name, BYTES(space->idle_bytes));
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
    if (isnan(space->idle_bytes))
        return lacking(finding, NEED_FULL_COLLECTION);

    describe(space, "The large object heap", finding);
    blame(finding, space->survivor ? space->survivor : evidence->allocations.hottest_large.name,
          NEED_ALLOCATIONS);
    return found_if(is_fragmented(space, 0.5));
}

const struct rule rule_loh_fragmentation = {
    "loh-fragmentation",
    "The large object heap is fragmented",
    judge_loh_fragmentation,
    { "Large objects do not move, so each survivor keeps the space around it. Make the long-lived "
      "ones together, pool buffers in a few sizes, or call "
      "gcs_collect_full(GCS_COLLECT_COMPACT_LARGE) at a quiet moment.",
      [RUNTIME_DOTNET] = "Large objects do not move, so each survivor keeps the space around it. "
                         "Rent buffers from ArrayPool<T>, or set DOTNET_GCConserveMemory or "
                         "GCSettings.LargeObjectHeapCompactionMode." },
};

static enum verdict judge_gen2_fragmentation(const struct evidence *evidence,
                                             struct finding *finding)
{
    const struct fragmentation_evidence *holes = &evidence->fragmentation;
    if (isnan(holes->small.idle_bytes))
        return lacking(finding, NEED_FULL_COLLECTION);

    describe(&holes->small, "Gen2", finding);
    if (holes->pins > 0)
        SAY(finding, " Pinned objects: %s.", COUNT(holes->pins));
    bool is_pinned = holes->stranded_bytes > holes->small.idle_bytes / 2 && holes->pinner;
    blame(finding,
          is_pinned               ? holes->pinner
          : holes->small.survivor ? holes->small.survivor
                                  : evidence->allocations.tenured.name,
          NEED_LIFETIMES);
    return found_if(gen2_is_fragmented(evidence));
}

const struct rule rule_gen2_fragmentation = {
    "gen2-fragmentation",
    "Gen2 is fragmented",
    judge_gen2_fragmentation,
    { "A few scattered survivors keep whole segments. Let them move: hold them from the heap, not "
      "from an array on the stack or a pinned handle. After dropping much, call "
      "gcs_collect_full(GCS_COLLECT_COMPACT) once.",
      [RUNTIME_DOTNET] = "A few scattered survivors keep whole regions. Unpin them, and set "
                         "DOTNET_GCConserveMemory, since background collections never compact." },
};

static enum verdict judge_mixed_sizes(const struct evidence *evidence, struct finding *finding)
{
    const struct fragmentation_evidence *holes = &evidence->fragmentation;
    if (isnan(holes->small.idle_bytes))
        return lacking(finding, NEED_FULL_COLLECTION);
    if (!gen2_is_fragmented(evidence)) {
        SAY(finding, "Gen2 is not fragmented.");
        return VERDICT_CLEAR;
    }
    if (isnan(holes->small.median_gap_bytes))
        return lacking(finding,
                       evidence->runtime == RUNTIME_LIBGC ? NEED_DETAILS : NEED_ANOTHER_RUNTIME);
    if (isnan(holes->request_bytes))
        return lacking(finding, NEED_ALLOCATIONS);

    SAY(finding, "Gen2 has %s free, in gaps of typically %s, and the typical request is for %s.",
        BYTES(holes->small.idle_bytes), BYTES(holes->small.median_gap_bytes),
        BYTES(holes->request_bytes));
    finding->blame = holes->requester;
    finding->cost_bytes = holes->small.idle_bytes;
    return found_if(holes->small.median_gap_bytes < holes->request_bytes);
}

const struct rule rule_mixed_sizes = {
    "mixed-sizes",
    "New objects do not fit the gaps",
    judge_mixed_sizes,
    { "The gaps that one size left are too small for the next. Allocate small long-lived objects "
      "together, apart from short-lived buffers, and split large buffers into pieces of one "
      "size." },
};

static enum verdict judge_pinning(const struct evidence *evidence, struct finding *finding)
{
    const struct fragmentation_evidence *holes = &evidence->fragmentation;
    if (isnan(holes->stranded_bytes))
        return evidence->collections.full_count > 0 ? lacking_details(evidence, finding)
                                                    : lacking(finding, NEED_FULL_COLLECTION);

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
    "pinning",
    "Pins strand free space",
    judge_pinning,
    { "A pinned object keeps its whole segment. Take long-lived buffers from gcs_new_pinned, which "
      "packs them together, and free a pinned handle as soon as the call that needs it returns.",
      [RUNTIME_DOTNET] = "A pinned object keeps its whole region. Take long-lived buffers from "
                         "GC.AllocateArray<T>(length, pinned: true) and pool them, and free a "
                         "GCHandle as soon as the call that needs it returns." },
};
