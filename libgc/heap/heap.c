#include "libgc/heap/heap.h"

#include <sys/sysinfo.h>

#include "libgc/heap/cards.h"
#include "libgc/heap/config.h"

#define SMALLEST_RESERVATION (64 * MB)
#define LARGEST_GAP (1200 * MB)
#define LARGEST_RESERVATION ((size_t)1 << 41) /* see CHUNK_SHIFT in the traversal */

struct managed_heap heap;

/* Until gcs_init, the barrier sees every slot as young. */
static const uint8_t no_lines[1];
struct gcs_lines_ gcs_lines_v2 = { no_lines, 0 };

static size_t line_count(void)
{
    return heap.bytes / LINE_BYTES;
}

bool marks_map(struct marks *marks)
{
    marks->objects = os_map(line_count() * (sizeof(uint32_t) + sizeof(uint8_t)));
    marks->lines = marks->objects ? (uint8_t *)(marks->objects + line_count()) : NULL;
    return marks->objects;
}

void marks_unmap(struct marks *marks)
{
    os_unmap(marks->objects, line_count() * (sizeof(uint32_t) + sizeof(uint8_t)));
}

static bool reserve(size_t bytes)
{
    size_t segment_table_bytes = bytes / SEGMENT_BYTES * sizeof(struct managed_segment);

    heap = (struct managed_heap){ .base = (uintptr_t)os_reserve_aligned(bytes), .bytes = bytes };
    heap.states = os_map(4 * line_count());
    heap.unindexed = heap.states ? heap.states + 2 * line_count() : NULL;
    heap.barrier_calls = heap.states ? heap.states + line_count() : NULL;
    heap.lanes = heap.states ? heap.states + 3 * line_count() : NULL;
    heap.segments = os_map(segment_table_bytes);
    if (heap.base && heap.states && heap.segments && marks_map(&heap.live) &&
        marks_map(&heap.background) && cards_init())
        return true;

    marks_unmap(&heap.background);
    marks_unmap(&heap.live);
    os_unmap(heap.segments, segment_table_bytes);
    os_unmap(heap.states, 4 * line_count());
    os_unmap((void *)heap.base, bytes);
    heap = (struct managed_heap){ 0 };
    return false;
}

/* Enough that any one space can fill the machine. */
static size_t wanted_reservation(void)
{
    struct sysinfo system;
    size_t usable = LARGEST_RESERVATION, bytes = 1024 * MB;

    if (sysinfo(&system) == 0)
        usable = (system.totalram + system.totalswap) * system.mem_unit;
    if (config.heap_limit < usable)
        usable = min_size(usable, 4 * config.heap_limit);
    while (bytes / 4 < usable && bytes < LARGEST_RESERVATION)
        bytes *= 2;
    return bytes;
}

bool heap_init(void)
{
    static const size_t eighths[SPACE_COUNT + 1] = { 0, 3, 6, 8 };
    size_t bytes = wanted_reservation();

    while (!reserve(bytes)) {
        bytes /= 2;
        if (bytes < SMALLEST_RESERVATION) {
            os_complain("cannot reserve addresses for the heap; is `ulimit -v` too low?");
            return false;
        }
    }
    /* An int stored over the low half of a dead pointer on a stack makes an address just above a
     * multiple of 4 GB. A gap before each space keeps such words from holding its first objects. */
    size_t eighth = bytes / SEGMENT_BYTES / 8,
           gap = min_size(eighth / 8, LARGEST_GAP / SEGMENT_BYTES);
    for (size_t id = 0; id < SPACE_COUNT; id++) {
        size_t first = eighths[id] * eighth + gap;
        heap.spaces[id] = (struct managed_space){ .first = first,
                                                  .end = first,
                                                  .limit = eighths[id + 1] * eighth,
                                                  .first_uncommitted = first };
    }
    heap.clock_ns = os_now_ns();
    gcs_lines_v2.needs_barrier = heap.barrier_calls;
    gcs_lines_v2.mask = line_count() - 1;
    return true;
}

void heap_switch_barrier(void)
{
    if (!config.verify)
        gcs_lines_v2.mask = heap.ignores_cards && !heap.marking ? 0 : line_count() - 1;
}

bool heap_next_segment(size_t *index)
{
    ++*index;
    for (size_t id = 0; id < SPACE_COUNT; id++) {
        const struct managed_space *space = &heap.spaces[id];
        for (*index = max_size(*index, space->first); *index < space->end; ++*index)
            if (heap.segments[*index].committed)
                return true;
    }
    return false;
}

void runs_add(struct words *runs, struct line_run run)
{
    if (runs->count > 0 && runs->items[runs->count - 1] == run.first) {
        runs->items[runs->count - 1] = run.end;
    } else {
        words_push(runs, run.first);
        words_push(runs, run.end);
    }
}
