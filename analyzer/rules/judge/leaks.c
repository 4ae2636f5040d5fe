/* The rule about a heap that grows. */
#include "analyzer/rules/judge/holdings.h"
#include "analyzer/rules/judge/pace.h"

#define LEAST_STEADY_BYTES (MB / 2) /* for a place that grew at each of several steps */
#define START_UP_NS (30 * SECOND)
#define LEAK_CAUSE \
    "Objects are added to their holder and never taken out, so the collector cannot free them."

/* A snapshot that follows closely on the one before says nothing of the pace. */
static bool has_levelled_off(const struct growth_evidence *growth, double rise, double last_rise)
{
    const double *lows = growth->heap.lows;
    return (growth->last_interval_share >= 0.1 &&
            last_rise < rise * growth->last_interval_share / 4) ||
           lows[TREND_PARTS - 1] - lows[TREND_PARTS - 3] < rise / 50;
}

static void describe_pace(const struct growth_evidence *growth,
                          const struct grower_evidence *grower, struct finding *finding)
{
    if (growth->snapshots > 2)
        SAY(finding,
            grower->is_steady ? " It grew at every step" : " It did not grow at every step");
    if (growth->seconds > 0)
        SAY(finding, growth->snapshots > 2 ? ", by %s on average." : " That is %s.",
            format_growth_rate(grower->gained_bytes / growth->seconds).text);
    else if (growth->snapshots > 2)
        SAY(finding, ", by %s a snapshot on average.",
            BYTES(grower->gained_bytes / (growth->snapshots - 1)));
    if (grower->survivors > 0)
        SAY(finding, " %s that were made between the first two snapshots are still alive.",
            COUNT(grower->survivors));
    else if (grower->survivors == 0)
        SAY(finding, " None that was made between the first two snapshots is left, so they are "
                     "taken out too, but more slowly than they come.");
}

static void describe_place(const struct growth_evidence *growth,
                           const struct holding_evidence *holding,
                           const struct grower_evidence *grower, struct finding *finding)
{
    SAY(finding, "%sThis place went from %s to %s", finding->evidence->len ? " " : "",
        BYTES(grower->bytes_before), BYTES(grower->bytes));
    if (holding->items > grower->items_before)
        SAY(finding, ", and from %s to %s of %s", COUNT(grower->items_before),
            COUNT(holding->items), holding->item_type);
    else if (holding->items > 1 && !isnan(grower->items_before))
        SAY(finding, ", with no more of %s than before", holding->item_type);
    SAY(finding, ".");
    describe_pace(growth, grower, finding);
    tell_of_places(finding, holding);
}

static void describe_grower(const struct growth_evidence *growth, struct finding *finding)
{
    describe_place(growth, &growth->holding, &growth->grower, finding);
    for (size_t i = 0; i < G_N_ELEMENTS(growth->others); i++) {
        const struct further_place *other = &growth->others[i];
        if (other->holding.holder &&
            other->grower.gained_bytes >= fmax(MB / 2, growth->grower.gained_bytes / 10))
            SAY(finding, " Another that grows, by %s, is %s.", BYTES(other->grower.gained_bytes),
                other->holding.holder);
    }
}

/* With three snapshots or more, a place that grows at every step is a leak whatever the rest of the
 * heap does. */
static bool grows_steadily(const struct growth_evidence *growth)
{
    const struct grower_evidence *grower = &growth->grower;
    return growth->snapshots > 2 && grower->is_steady && grower->is_programs &&
           grower->gained_bytes >= fmax(LEAST_STEADY_BYTES, grower->bytes_before / 2) &&
           !has_levelled_off(growth, grower->gained_bytes, grower->last_gained_bytes);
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
    tell_of_holding(finding, &growth->holding);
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
    if (growth->harmless_bytes >= fmax(MB, rise / 2) &&
        growth->grower.gained_bytes < fmax(MB, rise / 10)) {
        SAY(finding, " The runtime keeps %s of that rise on purpose.",
            BYTES(fmin(growth->harmless_bytes, rise)));
        tell_of_holding(finding, &growth->harmless);
        return VERDICT_CLEAR;
    }
    rise -= growth->harmless_bytes;
    if (growth->grower.gained_bytes >= fmax(MB / 2, rise / 10) || grows_steadily(growth))
        describe_grower(growth, finding);
    if (grows_steadily(growth)) {
        finding->cost_bytes = fmax(growth->grower.gained_bytes, rise - growth->warm_up_bytes);
        return VERDICT_FOUND;
    }
    if (rise < fmax(MB, 0.1 * growth->earlier_bytes))
        return judge_grower(growth, rise, finding);
    if (has_levelled_off(growth, rise, last_rise))
        return VERDICT_CLEAR;
    if (growth->warm_up_bytes > rise / 2 && growth->grower.gained_bytes < LONE_BYTES) {
        SAY(finding, " Most of the rise is loaded code, is in the runtime's caches, is held only "
                     "softly or weakly, or is spread thinly, as when a program warms up.");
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
    if (evidence->memory.heap_limit_bytes > 0)
        pace_say((struct floor_pace){ .bytes_per_ns = growth->bytes_per_ns,
                                      .span_ns = evidence->elapsed_ns,
                                      .last_bytes = growth->last_full_bytes,
                                      .since_ns = evidence->end_ns - growth->last_full_ns,
                                      .limit_bytes = evidence->memory.heap_limit_bytes,
                                      .limit_words = "limit",
                                      .has_ended = ending_is_known(&evidence->ending) },
                 finding);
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
    if (finding->holding && finding->holding->is_harmless)
        return by_snapshots;
    return by_snapshots == VERDICT_FOUND || judge_trend(evidence, finding) == VERDICT_FOUND
               ? VERDICT_FOUND
               : by_snapshots;
}

/* A job such as a compiler builds up data of many kinds until it exits. What leaks is mostly of one
 * kind, so it has a place or a site, if either was recorded. */
static bool has_one_source(const struct growth_evidence *growth, double grown_bytes)
{
    return growth->placed_share >= 0.5 || growth->followed.type ||
           (growth->site_share >= 0.4 && growth->site_bytes >= 0.4 * grown_bytes);
}

static bool ran_to_its_end(const struct evidence *evidence)
{
    return evidence->ending.exit_status == 0 && !(evidence->memory.failures > 0);
}

/* Every program grows at first, and one whose limit is too low dies of it. */
static bool is_starting_up(const struct evidence *evidence)
{
    return evidence->growth.age_ns < START_UP_NS && !evidence->growth.holding.path &&
           !(evidence->heap.at_failure && evidence->heap.suspect_count > 0);
}

/* Nothing was added to the holder then, so there is nothing to remove from it. */
static void tell_of_swelling(const struct holding_evidence *holding, struct finding *finding)
{
    bool are_arrays = g_str_has_suffix(holding->item_type, "[]");
    finding->own_cause =
        are_arrays
            ? "There are no more of these arrays than before, but they are larger. An array "
              "that is replaced by a longer one when more must fit does not shrink by itself."
            : "There are no more of these objects than before, but each keeps more.";
    finding->own_advice =
        are_arrays ? "Drop or shorten an oversized array after its use, or limit what is put in it."
                   : "Look at what they keep, and clear or limit that.";
}

static enum verdict judge_leak(const struct evidence *evidence, struct finding *finding)
{
    const struct growth_evidence *growth = &evidence->growth;
    enum verdict verdict = judge_growth(evidence, finding);
    if (verdict != VERDICT_FOUND)
        return verdict;
    bool is_spread = !has_one_source(growth, finding->cost_bytes);
    if (is_spread && ran_to_its_end(evidence)) {
        SAY(finding, " The program then ran to its end, and no one place or site is known to have "
                     "that growth, so this may be a batch job that needs its data.");
        return lacking(finding, NEED_GROWTH);
    }
    if (is_spread && is_starting_up(evidence)) {
        SAY(finding,
            " That was in the first %s of the input, and no one place or site is known to "
            "have that growth, so the program may be loading data that it needs.",
            TIME(growth->age_ns));
        return lacking(finding, NEED_GROWTH);
    }

    /* A comparison of snapshots is exact, and a site is known from samples. */
    const struct holding_evidence *holding = growth->holding.path ? &growth->holding : NULL;
    bool by_path = holding && (growth->snapshots > 0 || !growth->site);
    if (!holding && !growth->site && evidence->heap.at_failure &&
        evidence->heap.suspect_count > 0) {
        holding = &evidence->heap.suspects[0].holding;
        by_path = true;
    }
    if (holding)
        tell_of_holding(finding, holding);
    if (holding == &growth->holding && !finding->own_advice && growth->snapshots > 0 &&
        holding->items <= growth->grower.items_before)
        tell_of_swelling(holding, finding);
    blame(finding, growth->site, NEED_HOLDER);
    if (by_path)
        blame_path(finding, holding->path, holding->holder, holding->steps);
    if (by_path && growth->site && !holding->site)
        SAY(finding, " Most of it is allocated at %s.", growth->site);
    tell_of_followed(finding, &growth->followed);
    if (evidence->ending.exit_status == 0)
        SAY(finding, " If the program needs this data until it exits, nothing is wrong.");
    return VERDICT_FOUND;
}

static char *leak_headline(const struct evidence *evidence, const struct finding *finding)
{
    const struct growth_evidence *growth = &evidence->growth;
    if (!finding->holding)
        return finding->verdict == VERDICT_FOUND
                   ? g_strdup_printf("Leak: the live heap grew by %s.", BYTES(finding->cost_bytes))
                   : NULL;

    GString *text = headline_of_holding("Leak", finding, evidence);
    if (finding->holding == &growth->holding && growth->grower.bytes > growth->grower.bytes_before)
        g_string_append_printf(text, ", up from %s", BYTES(growth->grower.bytes_before));
    return g_string_free(g_string_append_c(text, '.'), false);
}

const struct rule rule_leak = {
    .id = "leak",
    .title = "The live heap keeps growing",
    .judge = judge_leak,
    .headline = leak_headline,
    .cause = LEAK_CAUSE,
    .remedy = SENTENCES(ALWAYS(
        "Remove them from the list, table or listener that holds them, or give it a size limit.")),
    .see_more = SENTENCES(WHEN(HAS_SNAPSHOT, "leaks FILE"),
                          WHEN(HAS_ALLOCATIONS, "allocations FILE"), ALWAYS("collections FILE")),
};

/* One bug often fills two containers, as a table and its index, and they then gain alike numbers.
 */
static bool gain_in_step(const struct holding_evidence *one, const struct grower_evidence *its,
                         const struct further_place *other)
{
    double gained = one->items - its->items_before;
    return !(fabs(other->holding.items - other->grower.items_before - gained) > gained / 50);
}

static bool is_leak_of_its_own(const struct growth_evidence *growth,
                               const struct further_place *place)
{
    const struct grower_evidence *grower = &place->grower;
    return place->holding.holder && grower->is_programs &&
           grower->bytes_before >= grower->bytes / 10 &&
           grower->gained_bytes >=
               fmax(fmax(MB, grower->bytes_before / 2), growth->grower.gained_bytes / 4) &&
           !has_levelled_off(growth, grower->gained_bytes, grower->last_gained_bytes) &&
           !gain_in_step(&growth->holding, &growth->grower, place);
}

static const struct further_place *find_second_leak(const struct growth_evidence *growth)
{
    for (size_t i = 0;
         !growth->has_unmatched_paths && growth->snapshots > 0 && i < G_N_ELEMENTS(growth->others);
         i++) {
        if (is_leak_of_its_own(growth, &growth->others[i]))
            return &growth->others[i];
    }
    return NULL;
}

static enum verdict judge_second_leak(const struct evidence *evidence, struct finding *finding)
{
    const struct further_place *place = find_second_leak(&evidence->growth);
    if (!place)
        return VERDICT_CLEAR;
    describe_place(&evidence->growth, &place->holding, &place->grower, finding);
    tell_of_holding(finding, &place->holding);
    blame_path(finding, place->holding.path, place->holding.holder, place->holding.steps);
    finding->cost_bytes = place->grower.gained_bytes;
    return VERDICT_FOUND;
}

static char *second_leak_headline(const struct evidence *evidence, const struct finding *finding)
{
    const struct further_place *place = find_second_leak(&evidence->growth);
    if (!place)
        return NULL;
    GString *text = headline_of_holding("Leak", finding, evidence);
    g_string_append_printf(text, ", up from %s.", BYTES(place->grower.bytes_before));
    return g_string_free(text, false);
}

const struct rule rule_second_leak = {
    .id = "second-leak",
    .title = "Another holder keeps growing",
    .judge = judge_second_leak,
    .headline = second_leak_headline,
    .cause = LEAK_CAUSE,
};
