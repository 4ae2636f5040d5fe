/* The rule about a holder that has much of the heap. */
#include "analyzer/rules/judge/holdings.h"

#define LONE_ITEMS 1000  /* in a lone dump, fewer are as likely to be a program's ordinary data */
#define LONE_ENTRIES 100 /* the same for the entries of a collection that can grow */
#define OTHERS_NAMED 2   /* suspects, besides the one that is blamed */

typedef bool suspect_test(const struct heap_evidence *heap, const struct suspect_evidence *suspect);

static bool is_sizeable(const struct suspect_evidence *suspect)
{
    return suspect->holding.bytes >= MB / 2 && !suspect->holding.is_harmless;
}

static bool grows(const struct heap_evidence *heap G_GNUC_UNUSED,
                  const struct suspect_evidence *suspect)
{
    return is_sizeable(suspect) && !(suspect->growth_share < 0.2);
}

/* Most programs have some large tables, so size alone counts only from two fifths of the heap on. A
 * known pattern of a leak needs less, and so do items that say they are finished with. */
static bool stands_out_alone(const struct heap_evidence *heap,
                             const struct suspect_evidence *suspect)
{
    const struct holding_evidence *holding = &suspect->holding;
    if (!is_sizeable(suspect) || (suspect->is_loaded_code && !holding->pattern))
        return false;
    if (holding->pattern)
        return holding->bytes >= heap->bytes / 8;
    bool is_in_collection = holding->cause;
    return (holding->items >= (is_in_collection ? LONE_ENTRIES : LONE_ITEMS) ||
            holding->bytes >= LONE_BYTES) &&
           holding->bytes >= (holding->has_ended_items ? 0.25 : 0.4) * heap->bytes;
}

static bool is_large_waste(const struct heap_evidence *heap, const struct suspect_evidence *suspect)
{
    return is_sizeable(suspect) && suspect->holding.is_waste && !(suspect->growth_share >= 0.2) &&
           suspect->holding.bytes >= heap->bytes / 4;
}

static bool is_harmless(const struct heap_evidence *heap G_GNUC_UNUSED,
                        const struct suspect_evidence *suspect)
{
    return suspect->holding.is_harmless;
}

/* Describes the first suspect that passes the test, or else the largest. */
static const struct suspect_evidence *pick_suspect(const struct heap_evidence *heap,
                                                   suspect_test *test, struct finding *finding)
{
    const struct suspect_evidence *suspect = heap->suspects;
    for (size_t i = heap->suspect_count; i-- > 0;)
        suspect = test(heap, &heap->suspects[i]) ? &heap->suspects[i] : suspect;

    const struct holding_evidence *holding = &suspect->holding;
    const char *alone = holding->places > 1 ? "Several holders retain" : "One holder retains";
    const char *shared = holding->places > 1 ? "With others, several holders retain"
                                             : "With others, one holder retains";
    SAY(finding, "%s %s in %s %s of type %s.", suspect->is_shared ? shared : alone,
        BYTES(holding->bytes), COUNT(holding->items), holding->items == 1 ? "item" : "items",
        holding->item_type);
    tell_of_places(finding, holding);
    for (size_t i = 0, named = 0; i < heap->suspect_count && named < OTHERS_NAMED; i++) {
        const struct holding_evidence *other = &heap->suspects[i].holding;
        if (other == holding || !other->holder || !test(heap, &heap->suspects[i]))
            continue;
        SAY(finding, " Another, %s, has %s with %s of %s.", other->holder, BYTES(other->bytes),
            COUNT(other->items), other->item_type);
        named++;
    }
    finding->blame = holding->holder;
    finding->cost_bytes = holding->bytes;
    return suspect;
}

static bool is_lone(const struct evidence *evidence)
{
    return !evidence->growth.watched && evidence->growth.snapshots == 0;
}

/* Where time was recorded, a suspect has to grow. */
static enum verdict judge_over_time(const struct evidence *evidence, bool passes,
                                    struct finding *finding)
{
    struct finding leak = rule_apply(&rule_leak, evidence);
    g_string_free(leak.evidence, true);
    if (evidence->growth.has_unmatched_paths && !passes && leak.verdict != VERDICT_CLEAR) {
        SAY(finding, " The snapshots' paths cannot be matched, to tell if it grows.");
        return lacking(finding, NEED_GROWTH);
    }
    if (evidence->growth.snapshots > 0 && !passes) {
        SAY(finding, leak.verdict == VERDICT_FOUND ? " The heap is growing, but elsewhere."
                                                   : " It has not grown much.");
        return VERDICT_CLEAR;
    }
    SAY(finding, leak.verdict == VERDICT_UNKNOWN ? " Too little was recorded to tell if it grows."
                 : leak.verdict == VERDICT_CLEAR ? " The heap does not keep growing."
                 : passes                        ? " The heap is growing."
                                                 : " The heap is growing, but elsewhere.");
    if (leak.verdict == VERDICT_UNKNOWN)
        return lacking(finding, leak.need);
    return found_if(leak.verdict == VERDICT_FOUND && passes);
}

static enum verdict judge_size(const struct evidence *evidence, bool passes,
                               struct finding *finding)
{
    const struct heap_evidence *heap = &evidence->heap;
    if (heap->at_failure) {
        SAY(finding, " Memory had run out.");
        return VERDICT_FOUND;
    }
    if (!is_lone(evidence))
        return judge_over_time(evidence, passes, finding);

    if (heap->suspect_count > 1)
        SAY(finding, " There are %zu suspects%s.", heap->suspect_count,
            heap->suspect_count == G_N_ELEMENTS(heap->suspects) ? " or more" : "");
    SAY(finding, " One dump cannot show whether it grows: `gcscope doctor EARLIER LATER` can.");
    return passes ? VERDICT_FOUND : lacking(finding, NEED_GROWTH);
}

static suspect_test *choose_test(const struct evidence *evidence)
{
    const struct heap_evidence *heap = &evidence->heap;
    if (is_lone(evidence))
        return stands_out_alone;
    for (size_t i = 0; i < heap->suspect_count; i++) {
        if (is_large_waste(heap, &heap->suspects[i]))
            return is_large_waste;
    }
    bool has_not_grown =
        evidence->growth.snapshots > 0 && heap->bytes < evidence->growth.earlier_bytes + MB / 2;
    return has_not_grown && heap->suspects[0].holding.is_harmless ? is_harmless : grows;
}

static enum verdict judge_leak_suspect(const struct evidence *evidence, struct finding *finding)
{
    const struct heap_evidence *heap = &evidence->heap;
    if (isnan(heap->bytes))
        return lacking(finding, NEED_SNAPSHOT);
    if (heap->suspect_count == 0) {
        SAY(finding, "No alike objects pile up to a tenth of the heap, which is %s.",
            BYTES(heap->bytes));
        return VERDICT_CLEAR;
    }

    suspect_test *test = choose_test(evidence);
    const struct suspect_evidence *suspect = pick_suspect(heap, test, finding);
    if (suspect->holding.bytes < MB / 2)
        return VERDICT_CLEAR;
    if (suspect->holding.is_harmless && !heap->at_failure) {
        tell_of_holding(finding, &suspect->holding);
        return VERDICT_CLEAR;
    }
    if (test == is_large_waste)
        SAY(finding, " It has not grown much, but the memory stays taken.");
    enum verdict verdict =
        test == is_large_waste ? VERDICT_FOUND : judge_size(evidence, test(heap, suspect), finding);
    if (verdict == VERDICT_FOUND || (verdict == VERDICT_UNKNOWN && !suspect->is_loaded_code))
        tell_of_holding(finding, &suspect->holding);
    return verdict;
}

static char *suspect_headline(const struct evidence *evidence, const struct finding *finding)
{
    if (!finding->holding)
        return NULL;
    const char *opening = evidence->heap.at_failure ? "Memory ran out"
                          : is_lone(evidence) || choose_test(evidence) == is_large_waste
                              ? "Large holder"
                              : "Leak";
    return g_string_free(g_string_append_c(headline_of_holding(opening, finding, evidence), '.'),
                         false);
}

const struct rule rule_leak_suspect = {
    .id = "leak-suspect",
    .title = "One holder dominates the heap",
    .judge = judge_leak_suspect,
    .headline = suspect_headline,
    .cause = "Its items stay alive for as long as the holder refers to them.",
    .remedy = SENTENCES(ALWAYS("If it is not meant to be this large, remove its items when they "
                               "are finished with, or give it a size limit.")),
    .see_more = SENTENCES(ALWAYS("leaks FILE")),
};
