/* Rules about memory that is wasted, or taken from the system again and again. */
#include "analyzer/rules/judge/judge.h"

/* A rough price for faulting in and zeroing memory; it serves only to rank the finding. */
#define COMMIT_NS_PER_BYTE 0.1

static enum verdict judge_wasted_space(const struct evidence *evidence, struct finding *finding)
{
    const struct heap_evidence *heap = &evidence->heap;
    double wasted_bytes = fmax(heap->duplicate_bytes, 0) + fmax(heap->sparse_bytes, 0);

    if (isnan(heap->duplicate_bytes) && isnan(heap->sparse_bytes))
        return lacking(finding, isnan(heap->bytes) && evidence->runtime->dumps.contents
                                    ? NEED_SNAPSHOT
                                    : NEED_ANOTHER_RUNTIME);
    SAY(finding, "%s of the heap is wasted:", SHARE(wasted_bytes, heap->bytes));
    if (!isnan(heap->duplicate_bytes))
        SAY(finding, " %s in duplicates%s", BYTES(heap->duplicate_bytes),
            isnan(heap->sparse_bytes) ? "." : ", and");
    if (!isnan(heap->sparse_bytes))
        SAY(finding, " %s in empty slots.", BYTES(heap->sparse_bytes));
    if (heap->waster.amount >= 0.2 * wasted_bytes && heap->waster.name) {
        SAY(finding, " About %s of it is held by %s.", BYTES(heap->waster.amount),
            heap->waster_field ? heap->waster_field : "roots");
        blame_path(finding, heap->waster.name, heap->waster_field, heap->waster_steps);
        finding->lineage = heap->waster_lineage;
    } else if (wasted_bytes > 0) {
        SAY(finding, " No one holder has a fifth of it.");
    }
    finding->cost_bytes = wasted_bytes;
    double string_bytes = heap->duplicate_bytes * heap->string_share;
    due_to(finding, DUE_TO_EQUAL_STRINGS, string_bytes >= wasted_bytes / 4);
    due_to(finding, DUE_TO_EQUAL_ARRAYS, heap->duplicate_bytes - string_bytes >= wasted_bytes / 4);
    due_to(finding, DUE_TO_EMPTY_SLOTS, heap->sparse_bytes >= wasted_bytes / 4);
    /* A runtime's own start-up leaves about a sixth of a small heap like this. */
    double least_share = wasted_bytes >= 2 * MB ? 0.1 : 0.25;
    /* So do the libraries of a server, in many places that no one edit would mend. */
    double least_bytes = finding->blame ? MB / 2 : 4 * MB;
    return found_if(wasted_bytes > least_share * heap->bytes && wasted_bytes >= least_bytes);
}

const struct rule rule_wasted_space = {
    .id = "wasted-space",
    .title = "Duplicates and empty slots",
    .judge = judge_wasted_space,
    .cause = "Equal contents are stored many times, or arrays are larger than what they hold.",
    .remedy =
        SENTENCES(WHEN(DUE_TO_EQUAL_STRINGS, "Intern equal strings, so that they share one copy."),
                  WHEN(DUE_TO_EQUAL_ARRAYS, "Let equal arrays share one copy."),
                  WHEN(DUE_TO_EMPTY_SLOTS, "Size arrays to what they hold.")),
    .see_more = SENTENCES(ALWAYS("waste FILE")),
};

static enum verdict judge_commit_churn(const struct evidence *evidence, struct finding *finding)
{
    const struct memory_evidence *memory = &evidence->memory;
    double bytes = fmax(memory->recommitted_bytes, memory->remapped_bytes);
    double size_bytes = fmax(memory->peak_committed_bytes, memory->peak_resident_bytes);
    if (isnan(bytes))
        return lacking_run(evidence, finding);

    SAY(finding, "%s were given back and taken again in %s, by a process of at most %s.",
        BYTES(bytes), TIME(evidence->elapsed_ns), BYTES(size_bytes));
    finding->blame = bytes > 2 * fmax(memory->recommitted_bytes, 0) ? "mappings outside the heap"
                     : evidence->collections.induced_count >= 3
                         ? ranking_blame(evidence->collections.inducers)
                         : NULL;
    due_to(finding, DUE_TO_CALLS, evidence->collections.induced_count >= 3);
    finding->cost_ns = bytes * COMMIT_NS_PER_BYTE;
    return found_if(bytes > 4 * size_bytes &&
                    bytes > size_bytes * evidence->elapsed_ns / (60 * SECOND) &&
                    is_costly(evidence, finding->cost_ns, 0.01));
}

const struct rule rule_commit_churn = {
    .id = "commit-churn",
    .title = "Memory is given back and taken again",
    .judge = judge_commit_churn,
    .cause = "Every page that comes back is faulted in and zeroed.",
    .remedy = SENTENCES(ALWAYS("Keep buffers between bursts of work."),
                        WHEN(DUE_TO_CALLS, "Do not force the heap to shrink.")),
    .see_more = SENTENCES(ALWAYS("collections FILE")),
};

static enum verdict judge_oversized_gen0(const struct evidence *evidence, struct finding *finding)
{
    const struct memory_evidence *memory = &evidence->memory;
    double limit_bytes = fmin(memory->heap_limit_bytes, memory->limit_bytes);
    if (isnan(memory->peak_gen0_bytes))
        return lacking_details(evidence, finding);

    begin_with(finding, SPACE_TITLE(evidence, YOUNG));
    SAY(finding, " grows to %s, and the heap to %s, though collections leave %s on average.",
        BYTES(memory->peak_gen0_bytes), BYTES(memory->peak_heap_bytes),
        BYTES(memory->mean_after_bytes));
    if (!isnan(limit_bytes))
        SAY(finding, " The limit is %s.", BYTES(limit_bytes));
    finding->blame = "the budget for new objects";
    finding->cost_bytes = memory->peak_gen0_bytes;
    if (memory->peak_gen0_bytes < fmax(48 * MB, 3 * memory->mean_after_bytes))
        return VERDICT_CLEAR;
    if (isnan(limit_bytes) && isnan(memory->load))
        return lacking(finding, NEED_LIVE_RECORDING);
    /* On a machine that others have filled, a small part of its memory would make no difference. */
    return found_if(memory->peak_heap_bytes > limit_bytes / 2 ||
                    (memory->load >= 0.8 && !(memory->peak_gen0_bytes < limit_bytes / 20)));
}

const struct rule rule_oversized_gen0 = {
    .id = "oversized-gen0",
    .title = "{young} takes memory that is scarce",
    .judge = judge_oversized_gen0,
    .cause = "Most of this memory is garbage that waits for a collection.",
    .remedy = SENTENCES(ALWAYS("Make {young} smaller.")),
    .see_more = SENTENCES(ALWAYS("collections FILE")),
};
