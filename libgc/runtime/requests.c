/* The program's requests to the collector, and its statistics. */
#include "libgc/collect/collect.h"
#include "libgc/collect/finalization.h"
#include "libgc/collect/policy.h"
#include "libgc/observe/trace.h"
#include "libgc/roots/pause.h"

static void lock_started_heap(const char *call)
{
    if (!heap.base)
        FATAL("%s was called before gcs_init", call);
    heap_lock();
}

static void collect_for_caller(struct request request, const void *caller)
{
    request.stack = TRACING(GCStart) ? trace_stack(caller) : 0;
    thread_scrub_dead_stack();
    lock_started_heap("gcs_collect");
    collect(request);
    heap_unlock();
}

void gcs_collect(int generation)
{
    enum generation oldest = generation == 0 ? GEN0 : generation == 1 ? GEN1 : GEN2;
    collect_for_caller((struct request){ .generation = oldest, .reason = REASON_INDUCED },
                       __builtin_return_address(0));
}

void gcs_collect_full(unsigned flags)
{
    bool compacts = flags & (GCS_COLLECT_COMPACT | GCS_COLLECT_COMPACT_LARGE);
    struct request request = { .generation = GEN2,
                               .reason = compacts ? REASON_INDUCED_COMPACTING
                                         : flags  ? REASON_INDUCED_NOT_FORCED
                                                  : REASON_INDUCED,
                               .flags = flags | (compacts ? GCS_COLLECT_COMPACT : 0),
                               .tenure = compacts };
    collect_for_caller(request, __builtin_return_address(0));
}

static void change_pressure(size_t added_bytes, size_t removed_bytes)
{
    struct request request;

    lock_started_heap("gcs_add_memory_pressure");
    if (policy_change_pressure(added_bytes, removed_bytes, &request) && !no_gc_forbids(0))
        collect(request);
    else if (added_bytes > 0)
        collect_if_due(SPACE_SMALL, 0);
    heap_unlock();
}

void gcs_add_memory_pressure(size_t bytes)
{
    change_pressure(bytes, 0);
}

void gcs_remove_memory_pressure(size_t bytes)
{
    change_pressure(0, bytes);
}

int gcs_no_gc_begin(size_t bytes)
{
    lock_started_heap(__func__);
    bool begun = no_gc_begin(bytes);
    heap_unlock();
    return begun ? 0 : -1;
}

int gcs_no_gc_end(void)
{
    lock_started_heap(__func__);
    bool held = no_gc_end();
    heap_unlock();
    return held ? 0 : -1;
}

void gcs_get_stats(gcs_stats *stats, size_t size)
{
    heap_lock_plainly();
    const size_t *bytes = heap.object_bytes;
    const uint64_t *counts = collection_totals.of_generation;
    uint64_t allocated = allocated_bytes_so_far();
    gcs_stats own = {
        .collections = { counts[GEN0], counts[GEN1], counts[GEN2] },
        .background_collections = collection_totals.background,
        .compacting_collections = collection_totals.compacting,
        .pause_total_ns = pause_totals.gc_ns,
        .pause_longest_ns = pause_totals.longest_gc_ns,
        .snapshot_pause_total_ns = pause_totals.snapshot_ns,
        .allocated_bytes = allocated,
        .generation_bytes = { bytes[GEN0] + allocated - allocated_total_bytes, bytes[GEN1],
                              bytes[GEN2] },
        .large_bytes = bytes[GEN_LARGE],
        .pinned_bytes = bytes[GEN_PINNED],
        .committed_bytes = heap.committed_bytes,
        .handles = handles_total(),
        .finalizers_pending = finalization_pending(),
        .finalizers_run = finalization_run_count(),
        .threads = threads.count,
    };
    heap_unlock_plainly();

    memset(stats, 0, size);
    memcpy(stats, &own, min_size(size, sizeof own));
}
