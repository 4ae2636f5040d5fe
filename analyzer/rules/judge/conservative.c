/* Rules about a collector that takes any word for a pointer, and never moves an object. */
#include "analyzer/rules/judge/judge.h"

#define LEAST_BYTES (4 * MB)

/* For the rules that read a snapshot. */
static enum need missing_snapshot(const struct evidence *evidence)
{
    return !evidence->runtime->conservative.scanned_in_vain ? NEED_ANOTHER_RUNTIME
           : isnan(evidence->heap.bytes)                    ? NEED_SNAPSHOT
                                                            : NEED_NOTHING;
}

static enum verdict judge_scanned_data(const struct evidence *evidence, struct finding *finding)
{
    struct top_culprits data = evidence->conservative.scanned_data;
    if (missing_snapshot(evidence))
        return lacking(finding, missing_snapshot(evidence));

    SAY(finding, "%s of the heap, %s, is data without pointers that every collection scans.",
        SHARE(data.total, evidence->heap.bytes), BYTES(data.total));
    if (data.second.name)
        SAY(finding, " %s is %s, and %s is %s.", BYTES(data.first.amount), data.first.name,
            BYTES(data.second.amount), data.second.name);
    finding->blame = data.first.name;
    finding->cost_bytes = data.total;
    return found_if(data.total >= LEAST_BYTES && data.total > 0.1 * evidence->heap.bytes);
}

const struct rule rule_scanned_data = {
    .id = "scanned-data",
    .title = "Data without pointers is scanned",
    .judge = judge_scanned_data,
    .cause = "It was allocated as memory that may hold pointers. Scanning it lengthens each pause, "
             "and any of its words that looks like an address keeps garbage alive.",
    .remedy = SENTENCES(ALWAYS("Allocate it as memory without pointers.")),
    .see_more = SENTENCES(ALWAYS("types FILE")),
};

static enum verdict judge_stray_pointer(const struct evidence *evidence, struct finding *finding)
{
    const struct stray_evidence *strays = &evidence->conservative.strays;
    if (missing_snapshot(evidence))
        return lacking(finding, missing_snapshot(evidence));

    if (strays->word)
        SAY(finding, "%s %s, with all that %s %s. Nothing holds %s but %s%s. ",
            COUNT(strays->count), strays->type,
            strays->count > 1 ? "they keep, take" : "it keeps, takes", BYTES(strays->bytes),
            strays->count > 1 ? "them" : "it", strays->is_inner ? "" : "a ", strays->word);
    SAY(finding,
        "In all, %s is held only by words of stacks or by pointers into the middle of "
        "large objects.",
        BYTES(evidence->conservative.stack_bytes));
    due_to(finding, DUE_TO_INNER_POINTER, strays->is_inner);
    finding->blame = strays->word;
    finding->cost_bytes = strays->bytes;
    return found_if(strays->bytes >= LEAST_BYTES && strays->bytes > 0.25 * evidence->heap.bytes);
}

const struct rule rule_stray_pointer = {
    .id = "stray-pointer",
    .title = "Memory is held only by a stray pointer",
    .judge = judge_stray_pointer,
    .cause =
        "The collector keeps a whole object, and all that it leads to, for any word that points "
        "anywhere into it.",
    .remedy = SENTENCES(
        WHEN(DUE_TO_INNER_POINTER, "Copy the part that you need, so that the rest can be freed."),
        UNLESS(DUE_TO_INNER_POINTER,
               "No variable has this word any more. Clear the links of what you are done with, so "
               "that one stale word keeps only one object, or do that work in a function of its "
               "own that is not inlined.")),
    .see_more = SENTENCES(ALWAYS("dominators FILE")),
};

static enum verdict judge_splintered_heap(const struct evidence *evidence, struct finding *finding)
{
    const struct splinter_evidence *splinters = &evidence->conservative.splinters;
    if (!evidence->runtime->conservative.scanned_in_vain)
        return lacking(finding, NEED_ANOTHER_RUNTIME);
    if (isnan(splinters->growths) || isnan(evidence->allocations.bytes))
        return lacking(finding, NEED_ALLOCATIONS);
    if (splinters->growths == 0) {
        SAY(finding,
            "The heap was not seen to grow for a request that its free blocks could hold.");
        return VERDICT_CLEAR;
    }

    SAY(finding,
        "The heap grew by %s for large requests that its free blocks together could have held. At "
        "worst, no block fitted a request for %s while %s was free.",
        BYTES(splinters->grown_bytes), BYTES(splinters->request_bytes),
        BYTES(splinters->free_bytes));
    finding->blame = splinters->site;
    finding->cost_bytes = fmin(splinters->free_bytes, splinters->grown_bytes);
    return found_if(finding->cost_bytes >= 16 * MB &&
                    splinters->free_bytes >= 4 * splinters->request_bytes &&
                    finding->cost_bytes > 0.25 * evidence->memory.peak_committed_bytes);
}

const struct rule rule_splintered_heap = {
    .id = "splintered-heap",
    .title = "Large objects do not fit the free blocks",
    .judge = judge_splintered_heap,
    .cause = "Objects never move, so those that live on split the free space into pieces that are "
             "too small for later, larger requests.",
    .remedy =
        SENTENCES(ALWAYS("Allocate large buffers in a few fixed sizes and reuse them, or make "
                         "the long-lived objects together, apart from the buffers.")),
    .see_more = SENTENCES(ALWAYS("allocations FILE --by site")),
};

static enum verdict judge_stuck_finalizer(const struct evidence *evidence, struct finding *finding)
{
    const struct stuck_evidence *stuck = &evidence->conservative.stuck;
    if (missing_snapshot(evidence))
        return lacking(finding, missing_snapshot(evidence));

    SAY(finding, "%s objects that the program has dropped can never be finalized or freed.",
        COUNT(stuck->count));
    if (stuck->count > 0)
        SAY(finding, " The commonest is %s, which %s.", stuck->commonest.name,
            stuck->is_cycle ? "lies in or below a cycle of objects with finalizers"
                            : "the data given to its own finalizer points to");
    finding->blame = stuck->commonest.name;
    finding->cost_bytes = stuck->bytes;
    due_to(finding, DUE_TO_CYCLE, stuck->is_cycle);
    /* A few may belong to a library that has given them up on purpose. */
    return found_if(stuck->count >= 10);
}

const struct rule rule_stuck_finalizer = {
    .id = "stuck-finalizer",
    .title = "Finalizers can never run",
    .judge = judge_stuck_finalizer,
    .cause = "A finalizer runs only once nothing leads to its object: no other object with a "
             "finalizer, and no finalizer's data.",
    .remedy = SENTENCES(WHEN(DUE_TO_CYCLE, "Break the cycle, or ask for finalizers in any order."),
                        UNLESS(DUE_TO_CYCLE, "Keep the object out of its finalizer's data. The "
                                             "finalizer gets the object as its first argument.")),
    .see_more = SENTENCES(ALWAYS("types FILE")),
};
