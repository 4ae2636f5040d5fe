/* Rules about what outlives a collection, and what that makes the collector do. */
#include "analyzer/rules/judge/judge.h"

/* Too few collections, or too little about them. */
static enum verdict with_too_little(const struct evidence *evidence, struct finding *finding)
{
    return (has_many_collections(evidence) ? lacking_details : with_few_details)(evidence, finding);
}

static enum verdict judge_mid_life(const struct evidence *evidence, struct finding *finding)
{
    const struct collection_evidence *all = &evidence->collections;
    if (!has_many_collections(evidence) || isnan(all->gen0_bytes))
        return with_too_little(evidence, finding);

    SAY(finding, "%s reached %s and died there, %s of all small objects.",
        BYTES(all->died_in_gen2_bytes), SPACE_TITLE(evidence, OLD),
        SHARE(all->died_in_gen2_bytes, all->gen0_bytes));
    blame_sites(finding, evidence->allocations.tenured, NEED_LIFETIMES);
    SAY(finding, " %s of the %s collections were full ones.", COUNT(all->full_count),
        COUNT(all->count));
    finding->cost_ns =
        all->full_ns + all->young_ns * fmin(1, all->died_in_gen2_bytes / all->gen0_survived_bytes);
    /* Gen2 must turn over again and again: dropping one large structure is no crisis. */
    return found_if_it_matters(
        evidence, finding,
        all->full_count >= 4 && all->died_in_gen2_bytes > 0.1 * all->gen0_bytes &&
            all->died_in_gen2_bytes > fmax(2 * all->most_kept_bytes, 32 * MB));
}

const struct rule rule_mid_life = {
    .id = "mid-life",
    .title = "Objects die soon after reaching {old}",
    .judge = judge_mid_life,
    .cause = "These objects live just long enough to need a full collection.",
    .remedy = SENTENCES(ALWAYS("Pool them, or overwrite the old entry in place of making a new "
                               "one; or let go of them sooner.")),
    .see_more = SENTENCES(WHEN(HAS_ALLOCATIONS, "allocations FILE"), ALWAYS("collections FILE")),
};

static enum verdict judge_held_too_long(const struct evidence *evidence, struct finding *finding)
{
    const struct collection_evidence *all = &evidence->collections;
    if (!has_many_collections(evidence) || isnan(all->gen0_bytes))
        return with_too_little(evidence, finding);

    /* What survives for good is the program's data, and one batch that is dropped is no habit. */
    double wasted_bytes =
        fmin(all->died_in_gen1_bytes + all->died_in_gen2_bytes, all->gen0_survived_bytes);
    SAY(finding,
        "%s of new objects survive their first collection. %s, %s of all, did so only to die "
        "later.",
        SHARE(all->gen0_survived_bytes, all->gen0_bytes), BYTES(wasted_bytes),
        SHARE(wasted_bytes, all->gen0_bytes));
    blame_sites(finding, evidence->allocations.held, NEED_LIFETIMES);
    finding->cost_ns = all->young_ns * wasted_bytes / all->gen0_survived_bytes;
    return found_if_it_matters(evidence, finding,
                               wasted_bytes > 0.2 * all->gen0_bytes &&
                                   wasted_bytes > fmax(2 * all->most_kept_bytes, 32 * MB));
}

const struct rule rule_held_too_long = {
    .id = "held-too-long",
    .title = "References are held too long",
    .judge = judge_held_too_long,
    .cause = "Whatever is still referenced at a collection is copied.",
    .remedy = SENTENCES(ALWAYS("Handle items as they come in place of gathering a batch, and clear "
                               "a field or slot once its object is finished with.")),
    .see_more = SENTENCES(WHEN(HAS_ALLOCATIONS, "allocations FILE"), ALWAYS("collections FILE")),
};

static enum verdict judge_loh_churn(const struct evidence *evidence, struct finding *finding)
{
    const struct collection_evidence *all = &evidence->collections;
    if (!has_many_collections(evidence) || isnan(all->large_count))
        return with_too_little(evidence, finding);

    SAY(finding, "Large allocations started %s of %s collections.", COUNT(all->large_count),
        COUNT(all->count));
    if (all->died_large_bytes > 0) {
        SAY(finding, " These found %s of large objects dead, %s of what they met.",
            BYTES(all->died_large_bytes), SHARE(all->died_large_bytes, all->large_bytes));
        blame_sites(finding, evidence->allocations.hottest_large, NEED_ALLOCATIONS);
    }
    finding->cost_ns = all->large_ns;
    return found_if_it_matters(evidence, finding,
                               all->large_count >= 5 && all->large_count > all->full_count / 2 &&
                                   all->large_count > all->count / 10 &&
                                   !(all->died_large_bytes < 0.25 * all->large_bytes));
}

const struct rule rule_loh_churn = {
    .id = "loh-churn",
    .title = "Large objects are short-lived",
    .judge = judge_loh_churn,
    .cause = "Only a full collection frees a large object.",
    .remedy = SENTENCES(
        ALWAYS("Keep one buffer and reuse it, pool them, or split the array into small pieces.")),
    .see_more = SENTENCES(WHEN(HAS_ALLOCATIONS, "allocations FILE"), ALWAYS("collections FILE")),
};

static enum verdict judge_cards(const struct evidence *evidence, struct finding *finding)
{
    const struct collection_evidence *all = &evidence->collections;

    blame(finding, all->card_field.name, NEED_BLAME);
    if (isnan(all->usual_card_slots)) {
        SAY(finding,
            "%s of what survives young collections is reached from old objects, %s each time.",
            SHARE(all->card_bytes, all->young_survived_bytes),
            BYTES(all->card_bytes / all->young_count));
        finding->cost_ns = all->young_ns * fmin(all->card_bytes / all->young_survived_bytes, 1);
        /* Bytes alone cannot tell many old fields from one that leads to a growing structure. */
        return found_if(all->card_bytes > 0.5 * all->young_survived_bytes &&
                        all->card_bytes > MB * all->young_count &&
                        all->died_in_gen1_bytes + all->died_in_gen2_bytes >
                            fmax(all->card_bytes / 4, 2 * all->most_kept_bytes) &&
                        is_costly(evidence, finding->cost_ns, HIGH_PAUSE_SHARE));
    }
    SAY(finding, "A young collection visits %s fields of old objects, which takes %s of its pause.",
        COUNT(all->usual_card_slots), SHARE(all->card_ns, all->young_ns));
    if (all->card_field.name)
        SAY(finding, " %s of them are %s.", SHARE(all->card_field.amount, 1), all->card_field.name);
    finding->cost_ns = all->card_ns;
    return found_if(all->card_ns > 0.3 * all->young_ns &&
                    all->usual_card_slots >= MANY_CARD_SLOTS &&
                    is_costly(evidence, all->card_ns, HIGH_PAUSE_SHARE / 2));
}

static enum verdict judge_old_to_young(const struct evidence *evidence, struct finding *finding)
{
    const struct collection_evidence *all = &evidence->collections;
    const struct heap_evidence *heap = &evidence->heap;

    if (has_many_collections(evidence) && !isnan(all->card_bytes))
        return judge_cards(evidence, finding);
    if (!has_many_collections(evidence) && (isnan(heap->old_to_young) || !isnan(all->count)))
        return with_few_details(evidence, finding);
    if (all->full_count == all->count) {
        SAY(finding, "There was no young collection.");
        return VERDICT_CLEAR;
    }
    if (isnan(heap->old_to_young))
        return lacking_details(evidence, finding);

    SAY(finding, "%s fields of old objects point to the %s young ones.", COUNT(heap->old_to_young),
        COUNT(heap->young_objects));
    finding->blame = heap->old_field.name;
    finding->cost_bytes = heap->old_to_young * sizeof(void *);
    return found_if(heap->old_to_young >= 50000 && heap->old_to_young > 0.3 * heap->young_objects);
}

const struct rule rule_old_to_young = {
    .id = "old-to-young",
    .title = "Old objects point to many young ones",
    .judge = judge_old_to_young,
    .cause = "Every young collection has to visit each such field, and keeps its object alive.",
    .remedy = SENTENCES(ALWAYS("Change the old object's value in place, or store it inline, in "
                               "place of pointing it to a new one.")),
    .see_more = SENTENCES(WHEN(HAS_SNAPSHOT, "types FILE"), ALWAYS("pauses FILE")),
};

static enum verdict judge_connectivity(const struct evidence *evidence, struct finding *finding)
{
    const struct collection_evidence *all = &evidence->collections;
    const struct heap_evidence *heap = &evidence->heap;
    bool found = false;

    if (isnan(all->relocate_ns) && isnan(heap->bytes))
        return lacking(finding, NEED_SNAPSHOT);
    if (all->relocate_ns > 0) {
        SAY(finding, "Updating references takes %s of the pauses that compact. ",
            SHARE(all->relocate_ns, all->compacting_ns));
        found = all->relocate_ns > 0.4 * all->compacting_ns &&
                is_costly(evidence, all->relocate_ns, HIGH_PAUSE_SHARE / 2);
        finding->cost_ns = all->relocate_ns;
    } else if (isnan(heap->bytes)) {
        SAY(finding, "No collection had to update references. ");
    }
    if (!isnan(heap->bytes)) {
        SAY(finding, "%s objects hold %s references, %.1f each. ", COUNT(heap->objects),
            COUNT(heap->references), heap->references / fmax(heap->objects, 1));
        found = heap->references >= fmax(DENSE_REFERENCES * heap->objects, 500000);
        finding->cost_bytes = isnan(finding->cost_ns) ? heap->references * sizeof(uint32_t) : NAN;
    }
    if (heap->most_connected.name)
        SAY(finding, "%s of them are in %s. ", SHARE(heap->most_connected.amount, heap->references),
            heap->most_connected.name);
    g_string_truncate(finding->evidence, finding->evidence->len - 1);
    blame(finding, heap->most_connected.name, NEED_SNAPSHOT);
    return found_if(found);
}

const struct rule rule_connectivity = {
    .id = "connectivity",
    .title = "Objects are densely linked",
    .judge = judge_connectivity,
    .cause = "Every reference is followed in a full collection, and rewritten when objects move.",
    .remedy = SENTENCES(ALWAYS("Number the objects, and keep the links as integers in arrays, "
                               "which the collector skips.")),
    .see_more = SENTENCES(WHEN(HAS_SNAPSHOT, "types FILE"), ALWAYS("pauses FILE")),
};
