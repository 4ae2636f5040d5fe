#include "libgc/collect/collection.h"

#include <sys/sdt.h>
#include <time.h>

#include "libgc/observe/trace.h"
#include "libgc/roots/pause.h"

struct collection_totals collection_totals;

uint64_t collection_cpu_ns(void)
{
    struct timespec time;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

void collection_begin(struct running_collection *gc, struct request request, enum gc_kind kind)
{
    words_clear(&gc->pins);
    words_clear(&gc->store_targets);
    *gc = (struct running_collection){ .request = request,
                                       .kind = kind,
                                       .number = ++collection_totals.started,
                                       .traversal.stack = gc->traversal.stack,
                                       .pins = gc->pins,
                                       .store_targets = gc->store_targets,
                                       .gen0_line_bytes = heap.line_bytes[GEN0] };
    memcpy(gc->size_before, heap.object_bytes, sizeof gc->size_before);
    STAP_PROBE4(gcscope, gc__start, gc->number, (int)request.generation, (int)request.reason,
                (int)kind);
    TRACE(GCStart, gc->number, request.generation, request.reason, kind, request.stack);
    gc->start_cpu_ns = collection_cpu_ns();
    gc->phase_start_ns = os_now_ns();
}

void collection_end_phase(struct running_collection *gc, enum gc_phase phase)
{
    uint64_t now_ns = os_now_ns(), duration_ns = now_ns - gc->phase_start_ns;
    size_t bytes = traversal_total_bytes(&gc->traversal);

    STAP_PROBE3(gcscope, phase, gc->number, (int)phase, duration_ns);
    gc->phases[phase].ns += duration_ns;
    gc->phases[phase].bytes += bytes - gc->phase_start_bytes;
    gc->phase_start_ns = now_ns;
    gc->phase_start_bytes = bytes;
}

static size_t free_bytes_in(enum generation generation)
{
    size_t held =
        generation < GEN2 ? heap.line_bytes[generation] : heap.spaces[generation - GEN2].held_bytes;
    return excess(held, heap.object_bytes[generation]);
}

static void report(const struct running_collection *gc, const size_t *budget_bytes,
                   size_t finalizers_pending)
{
    for (size_t phase = 0; phase < PHASE_COUNT; phase++)
        if (gc->phases[phase].ns)
            TRACE(GCPhase, gc->number, phase, gc->phases[phase].ns, gc->phases[phase].bytes);
    for (size_t generation = 0; generation < GENERATION_COUNT; generation++)
        if (gc->size_before[generation] || heap.object_bytes[generation])
            TRACE(GenerationStats, gc->number, generation, gc->size_before[generation],
                  heap.object_bytes[generation], gc->traversal.survived_bytes[generation],
                  free_bytes_in(generation), budget_bytes[generation]);
    TRACE(HeapStats, gc->number, heap.committed_bytes, allocated_total_bytes, gc->pinned_objects,
          finalizers_pending, gc->card_slots, gc->useful_card_slots, pause_usage.allocating_threads,
          pause_usage.unused_context_bytes);
    if (handles_were_used())
        TRACE(HandleStats, gc->number, handle_counts[GCS_HANDLE_STRONG],
              handle_counts[GCS_HANDLE_PINNED], handle_counts[GCS_HANDLE_WEAK],
              handle_counts[GCS_HANDLE_WEAK_LONG], handle_counts[HANDLE_DEPENDENT],
              gc->cleared_handles);
    TRACE(GCEnd, gc->number, gc->request.generation, gc->compacted, gc->traversal.moved_bytes);
}

void collection_end(struct running_collection *gc, const size_t budget_bytes[GENERATION_COUNT],
                    size_t finalizers_pending)
{
    collection_totals.of_generation[gc->request.generation]++;
    collection_totals.background += gc->kind == KIND_BACKGROUND;
    collection_totals.compacting += gc->compacted != 0;
    if (TRACING(GCEnd))
        report(gc, budget_bytes, finalizers_pending);
    STAP_PROBE2(gcscope, gc__end, gc->number, (int)gc->request.generation);

    /* A static that points into the heap would look like a root that was never registered. */
    memset(gc->traversal.regions, 0, sizeof gc->traversal.regions);
    memset(gc->traversal.searches, 0, sizeof gc->traversal.searches);
}
