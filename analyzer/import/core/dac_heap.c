/* Asks the runtime's reader for the collector's segments and finalizer queue. */
#include "analyzer/import/core/dac.h"

#define GENERATION_COUNT 5 /* three of small objects, then the large and the pinned heap */
#define SMALLEST_OBJECT_BYTES 24
#define SEGMENT_IS_FROZEN 1

enum { BACKGROUND_MARKING, BACKGROUND_SWEEPING };

/* The runtime leaves room after the limit, to make the rest a free object later. */
void dac_add_hole(struct clr_process *process, uint64_t pointer, uint64_t limit)
{
    struct clr_hole hole = { pointer, limit + SMALLEST_OBJECT_BYTES };
    if (pointer && pointer <= limit)
        g_array_append_val(process->holes, hole);
}

/* Without regions, one segment has all three generations, the oldest first. */
static void add_young_segment(struct clr_process *process, struct clr_segment segment,
                              const struct dac_generation *generations)
{
    for (int age = 2; age > 0; age--) {
        uint64_t border = CLAMP(generations[age - 1].start, segment.start, segment.end);
        struct clr_segment part = { segment.start, border, border, age };
        g_array_append_val(process->segments, part);
        segment.start = border;
    }
    segment.generation = CLR_GEN_0;
    g_array_append_val(process->segments, segment);
}

static void read_segments(struct dac *dac, struct clr_process *process, const struct dac_heap *heap,
                          const struct dac_generation *generations)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    bool has_regions = generations[0].first_segment != generations[1].first_segment;

    for (int age = has_regions ? 0 : 2; age < GENERATION_COUNT; age++) {
        struct dac_segment found = { .next = generations[age].first_segment };
        for (uint64_t address; (address = found.next);) {
            if (!g_hash_table_add(seen, GSIZE_TO_POINTER(address)) ||
                !DAC_CALL(dac->sos, SOS_GET_HEAP_SEGMENT_DATA, address, &found)) {
                process->lacks_segments = true;
                break;
            }
            bool is_young = address == heap->young_segment;
            struct clr_segment segment = {
                .start = found.start,
                .end = is_young ? heap->allocated_end : found.allocated_end,
                .committed_end = found.committed_end,
                .generation = found.flags & SEGMENT_IS_FROZEN ? CLR_FROZEN : age,
            };
            if (is_young && !has_regions)
                add_young_segment(process, segment, generations);
            else
                g_array_append_val(process->segments, segment);
        }
    }
}

/* One array lists the finalizable objects: a part for each generation, and then two parts for the
 * dead ones, whose finalizers are critical or ordinary. `ends` tells where each part ends. */
static void read_finalizer_queue(struct dac *dac, struct clr_process *process, uint64_t heap)
{
    uint64_t ends[GENERATION_COUNT + 2] = { 0 };
    uint32_t count = G_N_ELEMENTS(ends), needed;
    bool found =
        heap ? DAC_CALL(dac->sos8, SOS8_GET_FINALIZATION_FILL_POINTERS_SVR, heap, count, ends,
                        &needed)
             : DAC_CALL(dac->sos8, SOS8_GET_FINALIZATION_FILL_POINTERS, count, ends, &needed);
    uint64_t start = ends[GENERATION_COUNT - 1], bytes = ends[count - 1] - start;
    const uint8_t *queue = core_at(dac->core, start, bytes);
    if (found && queue)
        g_array_append_vals(process->finalizer_queue, queue, bytes / CLR_WORD_BYTES);
    else
        process->lacks_roots |= !found || bytes > 0;
}

/* `address` is 0 for the one heap of the workstation collector. */
static void read_heap(struct dac *dac, struct clr_process *process, uint64_t address)
{
    struct dac_heap heap = { 0 };
    struct dac_generation generations[GENERATION_COUNT] = { 0 };
    uint32_t needed;
    bool found = address ? DAC_CALL(dac->sos, SOS_GET_GC_HEAP_DETAILS, address, &heap) &&
                               DAC_CALL(dac->sos8, SOS8_GET_GENERATION_TABLE_SVR, address,
                                        GENERATION_COUNT, generations, &needed)
                         : DAC_CALL(dac->sos, SOS_GET_GC_HEAP_STATIC_DATA, &heap) &&
                               DAC_CALL(dac->sos8, SOS8_GET_GENERATION_TABLE, GENERATION_COUNT,
                                        generations, &needed);
    if (!found) {
        process->lacks_segments = true;
        return;
    }
    read_segments(dac, process, &heap, generations);
    read_finalizer_queue(dac, process, address);
    dac_add_hole(process, generations[0].allocation_pointer, generations[0].allocation_limit);

    /* The state also reads as "marking" if no background collection has ever run. */
    if (heap.background_highest && heap.background_state <= BACKGROUND_SWEEPING)
        process->collector_state = MAX(process->collector_state, CLR_COLLECTING_IN_BACKGROUND);
}

struct clr_process dac_read_heap(struct dac *dac)
{
    struct clr_process process = {
        .segments = g_array_new(false, false, sizeof(struct clr_segment)),
        .holes = g_array_new(false, false, sizeof(struct clr_hole)),
        .handles = g_array_new(false, false, sizeof(struct clr_handle)),
        .threads = g_array_new(false, false, sizeof(struct clr_thread)),
        .finalizer_queue = g_array_new(false, false, sizeof(uint64_t)),
    };
    struct dac_collector collector = { 0 };
    uint64_t heaps[DAC_MOST_HEAPS] = { 0 }, pointer = 0, limit = 0;
    uint32_t needed;
    if (!DAC_CALL(dac->sos, SOS_GET_GC_HEAP_DATA, &collector) ||
        collector.heap_count > DAC_MOST_HEAPS ||
        (collector.is_server &&
         !DAC_CALL(dac->sos, SOS_GET_GC_HEAP_LIST, collector.heap_count, heaps, &needed)))
        return process;

    process.collector_state = collector.is_consistent ? CLR_NOT_COLLECTING : CLR_MOVING_OBJECTS;
    for (uint32_t i = 0; i < collector.heap_count; i++)
        read_heap(dac, &process, heaps[i]);
    if (DAC_CALL(dac->sos12, SOS12_GET_GLOBAL_ALLOCATION_CONTEXT, &pointer, &limit))
        dac_add_hole(&process, pointer, limit);
    process.lacks_roots |= !dac_read_handles(dac, &collector, process.handles);
    return process;
}
