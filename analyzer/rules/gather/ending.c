/* Whether allocations failed, how the process ended, and how full its memory was just before.
 *
 * A process that dies of its limit seldom gets to say so: a runtime that aborts loses the events
 * that it had not yet sent, and the kernel's OOM killer gives no warning. */
#include "analyzer/rules/gather/sites.h"
#include "analyzer/store/processes.h"

/* The stretch before the end in which a heap that has run out collects without rest. */
#define LAST_COLLECTIONS 10

static void gather_failures(struct gatherer *gatherer)
{
    struct memory_evidence *memory = &gatherer->evidence->memory;
    const struct failed_allocation_list *failures =
        read_failed_allocations(&gatherer->period, &gatherer->error);

    memory->failures = failures ? (double)failures->count : NAN;
    memory->first_failure_ns = NAN;
    if (!failures || failures->count == 0)
        return;
    memory->first_failure_ns = figure_of(failures->rows[0].time_ns);
    if (failures->rows[0].stack)
        memory->failure_site = gather_site(gatherer, failures->rows[0].stack);
}

static void gather_last_collections(struct gatherer *gatherer)
{
    struct ending_evidence *ending = &gatherer->evidence->ending;
    const struct collection_list *all = gatherer->history->collections;
    if (all->count == 0)
        return;

    const struct collection *first = &all->rows[all->count - MIN(all->count, LAST_COLLECTIONS)];
    const struct collection *last = &all->rows[all->count - 1];
    const char *const *last_resorts = gatherer->evidence->runtime->limits.last_resorts;
    double end_ns = figure_of(last->start_ns) + figure_of(last->pause_ns), full_ns = 0;
    for (const struct collection *gc = first; gc <= last; gc++) {
        ending->last_was_full = history_group(gc) == (enum pause_group)GEN2 &&
                                gc->cause != CAUSE_INDUCED && gc->cause != CAUSE_SNAPSHOT;
        full_ns += ending->last_was_full ? figure_of(gc->pause_ns) : 0;
        if (ending->last_was_full && names_match(last_resorts, gc->reason)) {
            ending->last_resort = gather_keep(gatherer, gc->reason);
            ending->since_last_resort_ns =
                (double)gatherer->period.to_ns - figure_of(gc->start_ns) - figure_of(gc->pause_ns);
        }
    }
    if (all->count >= LAST_COLLECTIONS)
        ending->full_share = full_ns / (end_ns - figure_of(first->start_ns));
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
    EACH_COLLECTION (gatherer->history, gc) {
        if (gc->after_bytes == UNRECORDED || gc->start_ns == UNRECORDED)
            continue;
        ending->heap_bytes = (double)gc->after_bytes;
        since.from_ns = MIN(gc->start_ns + MAX(gc->pause_ns, 0), since.to_ns);
        since.whole = false;
    }
    g_autoptr(Sites) sites =
        period_has(&since, CAPABILITY_ALLOCATIONS) ? sites_load(gatherer, &since) : NULL;
    if (!sites || !(gatherer->large_bytes > 0))
        return;
    ending->last_large = sites_rank(gatherer, sites, large_bytes, &gatherer->large_bytes);
    ending->heap_bytes += ending->last_large.total;
}

/* The exit belongs to a period only if that reaches to the end of the run. */
static void gather_exit(struct gatherer *gatherer)
{
    struct ending_evidence *ending = &gatherer->evidence->ending;
    const struct period *period = &gatherer->period;
    const struct timeline_extent_list *extent = read_timeline_extent(period, &gatherer->error);
    struct process_entry process;

    if (!extent || extent->count == 0 || extent->rows->end_ns > period->to_ns ||
        !processes_get(period->store, period->process, &process, &gatherer->error))
        return;
    ending->exit_status = figure_of(process.exit_status);
    ending->exit_signal = figure_of(process.exit_signal);
}

void gather_ending(struct gatherer *gatherer)
{
    struct evidence *evidence = gatherer->evidence;
    struct ending_evidence *ending = &evidence->ending;

    gather_failures(gatherer);
    gather_exit(gatherer);
    if (!(ending->exit_status > 0 || ending->exit_signal > 0))
        return;
    gather_last_collections(gatherer);
    if (evidence->memory.heap_limit_bytes > 0)
        gather_last_heap(gatherer);
}
