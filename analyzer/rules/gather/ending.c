/* Whether allocations failed, how the process ended, and how full its memory was just before.
 *
 * A process that dies of its limit seldom gets to say so: a runtime that aborts loses the events
 * that it had not yet sent, and the kernel's OOM killer gives no warning. */
#include "analyzer/rules/gather/sites.h"

/* The stretch before the end in which a heap that has run out collects without rest. */
#define LAST_COLLECTIONS 10

static void gather_failures(struct gatherer *gatherer)
{
    struct memory_evidence *memory = &gatherer->evidence->memory;
    double stack;

    ASK(gatherer,
        "SELECT count(*), min(time_ns), stack FROM out_of_memory WHERE" AT_TIME("time_ns"),
        &memory->failures, &memory->first_failure_ns, &stack);
    if (stack > 0 && stack <= UINT32_MAX)
        memory->failure_site = gather_site(gatherer, (uint32_t)stack);
}

static void gather_last_collections(struct gatherer *gatherer)
{
    struct ending_evidence *ending = &gatherer->evidence->ending;
    const GArray *all = gatherer->history->collections;
    if (all->len < LAST_COLLECTIONS)
        return;

    const struct past_collection *first =
        &g_array_index(all, struct past_collection, all->len - LAST_COLLECTIONS);
    const struct past_collection *last = first + LAST_COLLECTIONS - 1;
    double end_ns = last->start_ns + last->pause_ns, full_ns = 0;
    for (const struct past_collection *past = first; past <= last; past++) {
        if (past->generation == GEN2 && !past->background && !past->induced && !past->forced)
            full_ns += past->pause_ns;
    }
    ending->full_share = full_ns / (end_ns - first->start_ns);
    ending->since_collection_ns = (double)gatherer->period.to_ns - end_ns;
}

static double large_bytes(const struct profile_entry *entry, const void *least_bytes)
{
    bool is_large = (double)entry->sum.bytes / entry->sum.count >= *(const double *)least_bytes;
    return is_large ? (double)entry->sum.bytes : 0;
}

/* Only a full collection frees large objects, so those made since the last collection were still
 * in the heap at the end, with whatever that collection left. */
static void gather_last_heap(struct gatherer *gatherer)
{
    struct ending_evidence *ending = &gatherer->evidence->ending;
    struct period since = gatherer->period;

    ending->heap_bytes = 0;
    EACH_COLLECTION (gatherer->history, past) {
        if (isnan(past->after_bytes + past->start_ns))
            continue;
        ending->heap_bytes = past->after_bytes;
        since.from_ns =
            (int64_t)fmin(past->start_ns + fmax(past->pause_ns, 0), (double)since.to_ns);
        since.whole = false;
    }
    g_autoptr(Sites) sites =
        period_has(&since, CAPABILITY_ALLOCATIONS) ? sites_load(gatherer, &since) : NULL;
    if (!sites || !(gatherer->large_bytes > 0))
        return;
    ending->last_large = sites_rank(gatherer, sites, large_bytes, &gatherer->large_bytes);
    ending->heap_bytes += ending->last_large.total;
}

void gather_ending(struct gatherer *gatherer)
{
    struct evidence *evidence = gatherer->evidence;
    struct ending_evidence *ending = &evidence->ending;

    gather_failures(gatherer);
    ASK(gatherer,
        "SELECT exit_status, exit_signal FROM processes JOIN timelines ON process = id"
        " WHERE id = ?1 AND end_ns <= ?3",
        &ending->exit_status, &ending->exit_signal);
    if (!(ending->exit_status > 0 || ending->exit_signal > 0))
        return;
    gather_last_collections(gatherer);
    if (evidence->memory.heap_limit_bytes > 0)
        gather_last_heap(gatherer);
}
