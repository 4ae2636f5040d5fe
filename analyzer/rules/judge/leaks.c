/* Rules about a heap that grows, and who holds it. */
#include "analyzer/rules/judge/judge.h"

/* In a lone dump, less than both is as likely to be a program's ordinary data. */
#define LONE_ITEMS 1000
#define LONE_BYTES (64 * MB)
#define OTHERS_NAMED 2 /* suspects, besides the one that is blamed */

/* A snapshot that follows closely on the one before says nothing of the pace. */
static bool has_levelled_off(const struct growth_evidence *growth, double rise, double last_rise)
{
    const double *lows = growth->heap.lows;
    return (growth->last_interval_share >= 0.1 &&
            last_rise < rise * growth->last_interval_share / 4) ||
           lows[TREND_PARTS - 1] - lows[TREND_PARTS - 3] < rise / 50;
}

static void describe_grower(const struct grower_evidence *grower, struct finding *finding)
{
    SAY(finding, " The largest gain is in a place under %s",
        grower->holder ? grower->holder : "roots");
    if (grower->holders > 1)
        SAY(finding, " (%s such holders together)", COUNT(grower->holders));
    SAY(finding, ", which went from %s to %s", BYTES(grower->bytes_before), BYTES(grower->bytes));
    if (grower->items > grower->items_before)
        SAY(finding, ", and from %s to %s of %s", COUNT(grower->items_before), COUNT(grower->items),
            grower->item_type);
    SAY(finding, ".");
}

/* A leak starts small, so in a large heap one holder is judged by its own size. One that had next
 * to nothing at first may only have been filled on first use. */
static enum verdict judge_grower(const struct growth_evidence *growth, double rise,
                                 struct finding *finding)
{
    const struct grower_evidence *grower = &growth->grower;
    if (grower->gained_bytes < fmax(MB, 0.1 * grower->bytes_before) || !grower->is_programs ||
        has_levelled_off(growth, grower->gained_bytes, grower->last_gained_bytes))
        return VERDICT_CLEAR;

    bool was_in_use = grower->bytes_before >= grower->bytes / 10 || growth->snapshots > 2;
    finding->cost_bytes = grower->gained_bytes;
    if (was_in_use && grower->gained_bytes >= grower->bytes_before / 2 &&
        grower->gained_bytes >= rise / 2 && rise >= grower->gained_bytes / 2)
        return VERDICT_FOUND;
    SAY(finding, " A later snapshot would show whether that goes on.");
    return lacking(finding, NEED_GROWTH);
}

/* Warm-up cannot be told from a leak here, unless one place is sure to have gained much. */
static enum verdict judge_unmatched_growth(const struct growth_evidence *growth, double rise,
                                           double last_rise, struct finding *finding)
{
    if (rise < MB || has_levelled_off(growth, rise, last_rise))
        return VERDICT_CLEAR;
    SAY(finding, " They were taken in different ways, so their paths cannot be matched.");
    if (rise < 0.1 * growth->earlier_bytes || growth->grower.gained_bytes < rise / 4) {
        SAY(finding, " Two that are taken in the same way would show where it grows.");
        return lacking(finding, NEED_GROWTH);
    }
    SAY(finding, " By their types, a place under %s gained at least %s.",
        growth->holding.holder ? growth->holding.holder : "roots",
        BYTES(growth->grower.gained_bytes));
    finding->cost_bytes = rise;
    return VERDICT_FOUND;
}

static enum verdict judge_snapshot_growth(const struct evidence *evidence, struct finding *finding)
{
    const struct growth_evidence *growth = &evidence->growth;
    double rise = evidence->heap.bytes - growth->earlier_bytes;
    double last_rise = evidence->heap.bytes - growth->previous_bytes;

    SAY(finding, "Over %.0f snapshots the live heap went from %s to %s.", growth->snapshots,
        BYTES(growth->earlier_bytes), BYTES(evidence->heap.bytes));
    if (growth->has_unmatched_paths)
        return judge_unmatched_growth(growth, rise, last_rise, finding);
    if (growth->grower.gained_bytes >= fmax(MB / 2, rise / 10))
        describe_grower(&growth->grower, finding);
    if (rise < fmax(MB, 0.1 * growth->earlier_bytes))
        return judge_grower(growth, rise, finding);
    if (has_levelled_off(growth, rise, last_rise))
        return VERDICT_CLEAR;
    if (growth->warm_up_bytes > rise / 2 && growth->grower.gained_bytes < LONE_BYTES) {
        SAY(finding, " Most of the rise is loaded code, is in the runtime's caches or is spread "
                     "thinly, as when a program warms up.");
        return lacking(finding, NEED_GROWTH);
    }
    finding->cost_bytes = rise;
    return VERDICT_FOUND;
}

/* Young collections show the trend, but only a full one or a snapshot proves that what piles up is
 * alive. */
static enum verdict judge_trend(const struct evidence *evidence, struct finding *finding)
{
    const struct growth_evidence *growth = &evidence->growth;
    const double *lows = growth->heap.lows;
    double rise = trend_rise(&growth->heap);
    double alive_bytes = fmax(growth->last_full_bytes, evidence->heap.bytes);

    if (!has_many_collections(evidence) || isnan(rise))
        return lacking(finding, NEED_GROWTH);
    SAY(finding, "%sThe heap's lows went from %s to %s during the run.",
        finding->evidence->len ? " " : "", BYTES(lows[1]), BYTES(lows[TREND_PARTS - 1]));
    if (growth->last_collection_share < 0.5)
        return VERDICT_CLEAR;
    double step_to = 1.25 * fmax(lows[TREND_PARTS - 2], lows[1]) + MB;
    if (rise == 0 && lows[TREND_PARTS - 1] > step_to && alive_bytes > step_to) {
        SAY(finding, " Most of that came in one step at the end.");
        return lacking(finding, NEED_GROWTH);
    }
    if (rise < fmax(MB, 0.1 * lows[1]) || evidence->heap.bytes < lows[1] + rise / 2)
        return VERDICT_CLEAR;
    if (!(alive_bytes >= fmax(lows[1] + rise / 2, lows[2] + rise / 10))) {
        SAY(finding, " No full collection came late enough to show whether that is alive.");
        return lacking(finding, NEED_GROWTH);
    }
    SAY(finding, " %s found %s alive.",
        evidence->heap.bytes >= alive_bytes ? "The snapshot" : "The last full collection",
        BYTES(alive_bytes));
    finding->cost_bytes = alive_bytes - lows[1];
    return VERDICT_FOUND;
}

/* The limit flattens the end of such a run, so its trend would pass for levelling off. */
static bool grew_until_failure(const struct evidence *evidence)
{
    const struct growth_evidence *growth = &evidence->growth;
    return evidence->memory.failures > 0 &&
           growth->last_full_bytes >= 0.8 * evidence->memory.heap_limit_bytes &&
           growth->last_full_bytes > 2 * growth->heap.lows[0];
}

static enum verdict judge_growth(const struct evidence *evidence, struct finding *finding)
{
    if (grew_until_failure(evidence)) {
        SAY(finding, "The live heap grew until memory ran out, at %s.",
            BYTES(evidence->growth.last_full_bytes));
        finding->cost_bytes = evidence->growth.last_full_bytes - evidence->growth.heap.lows[0];
        return VERDICT_FOUND;
    }
    if (evidence->growth.snapshots == 0)
        return judge_trend(evidence, finding);

    enum verdict by_snapshots = judge_snapshot_growth(evidence, finding);
    return by_snapshots == VERDICT_FOUND || judge_trend(evidence, finding) == VERDICT_FOUND
               ? VERDICT_FOUND
               : by_snapshots;
}

/* The usual advice is wrong for what the program does not hold in the usual way. */
static const char *advice_for(enum keeper keeper)
{
    static const char *const advice[] = {
        [KEEPER_WEAK_TABLE] =
            "These are values in a weak table, and each lives as long as its key does. Remove "
            "the entries, or let the keys die. A value that refers to its own table keeps that "
            "alive too.",
        [KEEPER_MISSING_ROOT] =
            "The file does not say what holds these. Look for where the first type on the path is "
            "made, and release it there, or give it a size limit.",
    };
    return advice[keeper];
}

static enum verdict judge_leak(const struct evidence *evidence, struct finding *finding)
{
    const struct growth_evidence *growth = &evidence->growth;
    enum verdict verdict = judge_growth(evidence, finding);
    if (verdict != VERDICT_FOUND)
        return verdict;

    /* A comparison of snapshots is exact, and a site is known from samples. */
    const struct holding_evidence *holding = growth->holding.path ? &growth->holding : NULL;
    bool by_path = holding && (growth->snapshots > 0 || !growth->site);
    if (!holding && !growth->site && evidence->heap.at_failure &&
        evidence->heap.suspect_count > 0) {
        holding = &evidence->heap.suspects[0].holding;
        by_path = true;
    }
    blame(finding, growth->site, NEED_HOLDER);
    if (holding) {
        finding->holding = holding;
        finding->steps = holding->steps;
        finding->own_advice = advice_for(holding->keeper);
    }
    if (by_path)
        blame_path(finding, holding->path, holding->holder, holding->steps);
    if (growth->site)
        SAY(finding, " Most of it is allocated at %s.", growth->site);
    if (evidence->ending.exit_status == 0)
        SAY(finding, " The program ran to its end, so if it is a batch job that needs this data "
                     "until then, nothing is wrong.");
    return VERDICT_FOUND;
}

/* As "1,500 Channel hold 29 MB (94% of the heap)". */
static GString *describe_holding(const char *opening, const struct holding_evidence *holding,
                                 const struct evidence *evidence)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s: %s %s %s %s (%s of the heap)", opening, COUNT(holding->items),
                    holding->item_type, whole(holding->items) == 1 ? "holds" : "hold",
                    BYTES(holding->bytes),
                    SHARE(fmin(holding->bytes, evidence->heap.bytes), evidence->heap.bytes));
    return text;
}

static char *leak_headline(const struct evidence *evidence, const struct finding *finding)
{
    const struct grower_evidence *grower = &evidence->growth.grower;
    if (finding->verdict != VERDICT_FOUND)
        return NULL;
    if (!finding->holding)
        return g_strdup_printf("Leak: the live heap grew by %s.", BYTES(finding->cost_bytes));

    GString *text = describe_holding("Leak", finding->holding, evidence);
    if (grower->bytes > grower->bytes_before)
        g_string_append_printf(text, ", up from %s", BYTES(grower->bytes_before));
    return g_string_free(g_string_append_c(text, '.'), false);
}

const struct rule rule_leak = {
    .id = "leak",
    .title = "The live heap keeps growing",
    .judge = judge_leak,
    .headline = leak_headline,
    .cause = "Something keeps these objects reachable.",
    .remedy = SENTENCES(ALWAYS(
        "Remove them from the list, table or listener that holds them, or give it a size limit.")),
    .see_more = SENTENCES(WHEN(HAS_SNAPSHOT, "leaks FILE"),
                          WHEN(HAS_ALLOCATIONS, "allocations FILE"), ALWAYS("collections FILE")),
};

typedef bool suspect_test(const struct heap_evidence *heap, const struct suspect_evidence *suspect);

static bool grows(const struct heap_evidence *heap G_GNUC_UNUSED,
                  const struct suspect_evidence *suspect)
{
    return suspect->holding.bytes >= MB / 2 && !(suspect->growth_share < 0.2);
}

/* A suspect with less than a tenth of the heap is one of several alike, which count together. */
static bool stands_out_alone(const struct heap_evidence *heap,
                             const struct suspect_evidence *suspect)
{
    return suspect->holding.bytes >= MB / 2 && !suspect->is_loaded_code &&
           (suspect->holding.items >= LONE_ITEMS || suspect->holding.bytes >= LONE_BYTES) &&
           (suspect->holding.bytes >= 0.09 * heap->bytes || heap->suspect_bytes >= heap->bytes / 3);
}

/* Describes the first suspect that passes the test, or else the largest. */
static bool pick_suspect(const struct heap_evidence *heap, suspect_test *test,
                         struct finding *finding)
{
    const struct suspect_evidence *suspect = heap->suspects;
    for (size_t i = heap->suspect_count; i-- > 0;)
        suspect = test(heap, &heap->suspects[i]) ? &heap->suspects[i] : suspect;

    SAY(finding, "A holder of %s of %s %s %s, %s of the heap.", COUNT(suspect->holding.items),
        suspect->holding.item_type, suspect->is_shared ? "shares with others" : "retains",
        BYTES(suspect->holding.bytes), SHARE(suspect->holding.bytes, heap->bytes));
    for (size_t i = 0, named = 0; i < heap->suspect_count && named < OTHERS_NAMED; i++) {
        const struct suspect_evidence *other = &heap->suspects[i];
        if (other == suspect || !other->holding.holder || !test(heap, other))
            continue;
        SAY(finding, " Another, %s, has %s with %s of %s.", other->holding.holder,
            BYTES(other->holding.bytes), COUNT(other->holding.items), other->holding.item_type);
        named++;
    }
    finding->blame = suspect->holding.holder;
    finding->steps = suspect->holding.steps;
    finding->holding = &suspect->holding;
    finding->cost_bytes = suspect->holding.bytes;
    finding->own_advice = advice_for(suspect->holding.keeper);
    return test(heap, suspect);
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

    bool is_lone = !evidence->growth.watched && evidence->growth.snapshots == 0;
    bool passes = pick_suspect(heap, is_lone ? stands_out_alone : grows, finding);
    if (finding->cost_bytes < MB / 2)
        return VERDICT_CLEAR;
    if (heap->at_failure) {
        SAY(finding, " Memory had run out.");
        return VERDICT_FOUND;
    }
    if (is_lone) {
        if (heap->suspect_count > 1)
            SAY(finding, " There are %zu suspects%s.", heap->suspect_count,
                heap->suspect_count == G_N_ELEMENTS(heap->suspects) ? " or more" : "");
        SAY(finding, " One dump cannot show whether it grows: `gcscope doctor EARLIER LATER` can.");
        return passes ? VERDICT_FOUND : lacking(finding, NEED_GROWTH);
    }

    /* Most programs have one main structure, so where time was recorded, it has to grow. */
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

static char *suspect_headline(const struct evidence *evidence, const struct finding *finding)
{
    if (finding->verdict == VERDICT_CLEAR || !finding->holding)
        return NULL;
    const char *opening = finding->verdict == VERDICT_FOUND ? "Large holder" : "Undecided";
    GString *text = describe_holding(opening, finding->holding, evidence);
    return g_string_free(g_string_append_c(text, '.'), false);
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
