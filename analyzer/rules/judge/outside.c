/* The rule about memory outside the heap, as a recording measures it and as a dump tells of it. */
#include "analyzer/rules/judge/judge.h"

#define LEAST_RISE_BYTES (32 * MB)
#define LEAST_TOLD_BYTES (16 * MB) /* a smaller rise is what compiled code alone may take */
#define LONE_BYTES (64 * MB)

static void add_space(struct finding *finding)
{
    SAY(finding, "%s", finding->evidence->len ? " " : "");
}

/* Without the heap's committed size, the rise cannot be put on either side. */
static enum verdict judge_resident_alone(const struct evidence *evidence, struct finding *finding)
{
    const struct trend *resident = &evidence->memory.resident;
    double rise = trend_rise(resident);
    if (!(rise >= LEAST_TOLD_BYTES) || trend_rise(&evidence->growth.heap) > rise / 2)
        return lacking(finding, NEED_LIVE_RECORDING);
    SAY(finding, "Resident memory went from %s to %s, and no collection shows the heap growing.",
        BYTES(resident->lows[1]), BYTES(resident->lows[TREND_PARTS - 1]));
    return lacking(finding, NEED_GROWTH);
}

static enum verdict judge_resident(const struct evidence *evidence, struct finding *finding)
{
    const struct memory_evidence *memory = &evidence->memory;
    double rise = trend_rise(&memory->native);
    double first = memory->native.lows[1], last = memory->native.lows[TREND_PARTS - 1];
    if (isnan(rise))
        return judge_resident_alone(evidence, finding);

    /* A heap's pages become resident as they are first used, which looks the same from outside. */
    if (first < 0 && rise >= LEAST_TOLD_BYTES && last <= 0.4 * memory->resident_bytes) {
        SAY(finding,
            "Resident memory rose by %s more than the heap did, to %s. The heap had pages that it "
            "had not yet used, which may explain that.",
            BYTES(rise), BYTES(memory->resident_bytes));
        return lacking(finding, NEED_GROWTH);
    }
    first += memory->untouched_bytes;
    SAY(finding, "Resident memory outside the heap went from %s to %s, of %s in all.",
        BYTES(fmax(first, 0)), BYTES(fmax(last, 0)), BYTES(memory->resident_bytes));
    finding->blame = "memory outside the heap";
    finding->cost_bytes = last;
    rise -= evidence->runtime->conservative.bookkeeping_share *
                fmax(trend_rise(&evidence->memory.resident) - rise, 0) +
            memory->untouched_bytes;
    if (rise >= LEAST_RISE_BYTES &&
        (last > 0.4 * memory->resident_bytes || rise > 0.2 * memory->resident_bytes))
        return VERDICT_FOUND;
    return rise >= LEAST_TOLD_BYTES ? lacking(finding, NEED_GROWTH) : VERDICT_CLEAR;
}

static bool is_too_much(const struct evidence *evidence, const struct outside_evidence *outside)
{
    if (outside->holding.is_harmless)
        return false;
    if (isnan(outside->bytes) && isnan(outside->count_before))
        return outside->many_alone > 0 && outside->count >= outside->many_alone;
    if (isnan(outside->bytes))
        return outside->count - outside->count_before >=
                   fmax(outside->many, outside->count_before / 2) &&
               !isnan(outside->many);
    /* What counts as a part of the heap is for the leak rules to judge. */
    if (outside->counts_as_heap)
        return false;
    if (isnan(outside->bytes_before))
        return outside->bytes >= fmax(LONE_BYTES, 2 * evidence->heap.bytes);
    return outside->bytes - outside->bytes_before >=
           fmax(LEAST_TOLD_BYTES, outside->bytes_before / 2);
}

static void describe_owners(const struct outside_evidence *outside, struct finding *finding)
{
    add_space(finding);
    if (isnan(outside->bytes))
        SAY(finding, "The dump has %s %s, and does not say how much they own",
            COUNT(outside->count), outside->title);
    else
        SAY(finding, "The dump has %s %s, which own %s", COUNT(outside->count), outside->title,
            BYTES(outside->bytes));
    if (outside->bytes > outside->bytes_before)
        SAY(finding, "; the first had %s", BYTES(outside->bytes_before));
    else if (outside->count > outside->count_before)
        SAY(finding, "; the first had %s", COUNT(outside->count_before));
    SAY(finding, ".");
}

static enum verdict judge_native_memory(const struct evidence *evidence, struct finding *finding)
{
    const struct heap_evidence *heap = &evidence->heap;
    const struct outside_evidence *chief = NULL;
    enum verdict verdict = judge_resident(evidence, finding);

    for (size_t i = 0; i < heap->outside_count; i++) {
        const struct outside_evidence *outside = &heap->outside[i];
        /* Once the process is known to grow, less is needed to blame the owners. */
        bool is_to_blame =
            is_too_much(evidence, outside) || (verdict == VERDICT_FOUND && outside->holding.path &&
                                               !(outside->count <= outside->count_before) &&
                                               !(outside->bytes < finding->cost_bytes / 4));
        describe_owners(outside, finding);
        if (is_to_blame && (!chief || outside->bytes > fmax(chief->bytes, 0)))
            chief = outside;
    }
    if (!chief)
        return verdict;

    finding->need = NEED_NOTHING;
    finding->blame = chief->title;
    finding->cost_bytes = fmax(finding->cost_bytes, chief->bytes);
    finding->own_advice = chief->fix;
    finding->own_cause = "The collector does not see the memory that these objects own, so it "
                         "stays taken for as long as they are kept.";
    if (chief->holding.path) {
        finding->holding = &chief->holding;
        finding->steps.held_by = chief->holding.steps.held_by;
        finding->blame = chief->holding.holder ? chief->holding.holder : chief->title;
    }
    return VERDICT_FOUND;
}

static char *native_headline(const struct evidence *evidence, const struct finding *finding)
{
    const struct trend *native = &evidence->memory.native;
    if (finding->verdict != VERDICT_FOUND)
        return NULL;
    for (size_t i = 0; i < evidence->heap.outside_count; i++) {
        const struct outside_evidence *outside = &evidence->heap.outside[i];
        if (outside->fix != finding->own_advice)
            continue;
        return isnan(outside->bytes)
                   ? g_strdup_printf(
                         "Outside the heap: %s %s pile up, and each owns native memory.",
                         COUNT(outside->count), outside->title)
                   : g_strdup_printf("Outside the heap: %s %s own %s.", COUNT(outside->count),
                                     outside->title, BYTES(outside->bytes));
    }
    return g_strdup_printf("Outside the heap: resident memory grew by %s more than the heap did.",
                           BYTES(trend_rise(native) - evidence->memory.untouched_bytes));
}

const struct rule rule_native_memory = {
    .id = "native-memory",
    .title = "Memory grows outside the heap",
    .judge = judge_native_memory,
    .headline = native_headline,
    .cause = "The collector cannot see or free this.",
    .remedy = SENTENCES(ALWAYS("Free what is taken with malloc or mmap, and dispose of the objects "
                               "that own it. A malloc profiler such as heaptrack finds the site.")),
    .see_more = SENTENCES(WHEN(HAS_SNAPSHOT, "types FILE")),
};
