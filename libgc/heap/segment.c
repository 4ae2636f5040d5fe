#include "libgc/heap/segment.h"

#include <sys/sdt.h>

#include "libgc/heap/cards.h"
#include "libgc/heap/config.h"
#include "libgc/heap/poison.h"
#include "libgc/heap/prefault.h"
#include "libgc/observe/trace.h"

enum { SEGMENTS_AHEAD = 6 };
#define IDLE_NS NS_PER_SECOND
#define WANTED_BACK_NS (10 * NS_PER_SECOND)

static uintptr_t segment_address(size_t index)
{
    return heap.base + index * SEGMENT_BYTES;
}

static void report(enum segment_action action, size_t index)
{
    uintptr_t address = segment_address(index);

    STAP_PROBE4(gcscope, segment, (int)action, (int)space_of(address), address,
                (size_t)SEGMENT_BYTES);
    TRACE(Segment, action, space_of(address), address, SEGMENT_BYTES);
}

static bool is_empty(size_t index)
{
    return heap.segments[index].free_lines == SEGMENT_LINES;
}

static bool reserve_up_to(struct managed_space *space, size_t end)
{
    if (end <= space->end)
        return true;
    uintptr_t start = segment_address(space->end);
    if (!os_protect(start, segment_address(end) - start, true))
        return false;

    /* A small program stays small: its first segment is left in ordinary pages. */
    start = segment_address(max_size(space->end, space->first + 1));
    if (!config.stress)
        os_prefer_huge_pages(start, segment_address(end) - start);
    for (; space->end < end; space->end++) {
        heap.segments[space->end].free_lines = SEGMENT_LINES;
        memset(heap.states + space->end * SEGMENT_LINES, LINE_FREE, SEGMENT_LINES);
        report(SEGMENT_RESERVE, space->end);
    }
    return true;
}

static void commit(size_t index)
{
    struct managed_segment *segment = &heap.segments[index];

    poison_segment(index);
    segment->committed = true;
    segment->wanted_back =
        segment->changed_ns && heap.clock_ns < segment->changed_ns + WANTED_BACK_NS;
    segment->changed_ns = heap.clock_ns;
    heap.committed_bytes += SEGMENT_BYTES;
    heap.spaces[space_of(segment_address(index))].committed_bytes += SEGMENT_BYTES;
    report(SEGMENT_COMMIT, index);
}

static void decommit(size_t index)
{
    struct managed_segment *segment = &heap.segments[index];
    struct managed_space *space = &heap.spaces[space_of(segment_address(index))];
    size_t line = index * SEGMENT_LINES;

    ASSERT(bytes_skip(heap.states, line, line + SEGMENT_LINES, LINE_FREE) == line + SEGMENT_LINES);
    os_discard((void *)segment_address(index), SEGMENT_BYTES);
    os_discard(heap.live.objects + line, SEGMENT_LINES * sizeof(uint32_t));
    os_discard(heap.background.objects + line, SEGMENT_LINES * sizeof(uint32_t));
    cards_discard(index);
    *segment = (struct managed_segment){ .free_lines = SEGMENT_LINES, .changed_ns = heap.clock_ns };
    space->first_uncommitted = min_size(space->first_uncommitted, index);
    heap.committed_bytes -= SEGMENT_BYTES;
    space->committed_bytes -= SEGMENT_BYTES;
    report(SEGMENT_DECOMMIT, index);
}

static void release_tail(struct managed_space *space)
{
    size_t end = space->end;

    while (space->end > space->first && !heap.segments[space->end - 1].committed)
        report(SEGMENT_RELEASE, --space->end);
    if (space->end < end)
        os_protect(segment_address(space->end), (end - space->end) * SEGMENT_BYTES, false);
}

/* The lowest place where `lines` fit in free lines, some of them in uncommitted segments. */
static size_t find_room(struct managed_space *space, size_t lines)
{
    size_t start = SIZE_MAX;

    while (space->first_uncommitted < space->end &&
           heap.segments[space->first_uncommitted].committed)
        space->first_uncommitted++;
    for (size_t index = space->first_uncommitted; index < space->limit; index++) {
        if (index < space->end && !is_empty(index)) {
            start = SIZE_MAX;
            continue;
        }
        if (start == SIZE_MAX) {
            start = index * SEGMENT_LINES;
            while (start > space->first * SEGMENT_LINES && heap.states[start - 1] == LINE_FREE)
                start--;
        }
        if (segment_lines(index).end - start >= lines)
            return start;
    }
    return SIZE_MAX;
}

/* Whether segments `first` to `end` can all be committed, once other empty ones have gone. */
static bool fit_under_limit(size_t first, size_t end)
{
    size_t added_bytes = 0;

    for (size_t index = first; index < end; index++)
        added_bytes += heap.segments[index].committed ? 0 : SEGMENT_BYTES;
    if (added_bytes > config.heap_limit)
        return false;
    size_t allowed_bytes = config.heap_limit - added_bytes;
    for (size_t index = SIZE_MAX;
         heap.committed_bytes > allowed_bytes && heap_next_segment(&index);)
        if (is_empty(index) && (index < first || index >= end))
            decommit(index);
    return heap.committed_bytes <= allowed_bytes;
}

void segments_commit_ahead(size_t entered)
{
    struct managed_space *space = &heap.spaces[SPACE_SMALL];
    size_t first = max_size(entered + 1, space->first_uncommitted);
    size_t expected = excess(heap.expected_bytes, heap.committed_bytes) / SEGMENT_BYTES;
    size_t ahead = min_size(SEGMENTS_AHEAD, heap.committed_bytes / SEGMENT_BYTES / 2);

    while (first <= entered + ahead && first < space->limit && heap.segments[first].committed)
        first++;
    size_t end = min_size(min_size(entered + 1 + ahead, first + expected), space->limit);
    if (end <= first || !prefault_is_available() || config.heap_limit / 2 < heap.committed_bytes ||
        !reserve_up_to(space, end))
        return;
    for (size_t index = first; index < end; index++)
        if (!heap.segments[index].committed)
            commit(index);
    prefault_segments(first, end);
}

size_t segments_grow(enum space_id id, size_t lines)
{
    struct managed_space *space = &heap.spaces[id];
    size_t start = find_room(space, lines);
    if (start == SIZE_MAX)
        return SIZE_MAX;

    size_t first = start / SEGMENT_LINES, end = (start + lines - 1) / SEGMENT_LINES + 1;
    if (!fit_under_limit(first, end) || !reserve_up_to(space, end))
        return SIZE_MAX;
    for (size_t index = first; index < end; index++)
        if (!heap.segments[index].committed)
            commit(index);

    return start;
}

static bool should_decommit(const struct managed_segment *segment, enum trim_urgency urgency)
{
    uint64_t idle_ns = heap.clock_ns - segment->changed_ns;

    if (urgency == TRIM_ALL)
        return true;
    if (segment->wanted_back)
        return idle_ns > WANTED_BACK_NS;
    return urgency == TRIM_EMPTY || idle_ns > IDLE_NS;
}

size_t segments_trim(enum trim_urgency urgency, size_t kept_bytes)
{
    size_t committed_before = heap.committed_bytes;

    FOR_EACH_SEGMENT (index) {
        const struct managed_segment *segment = &heap.segments[index];
        if (kept_bytes > 0 && index < heap.spaces[SPACE_SMALL].end)
            kept_bytes = excess(kept_bytes, (size_t)segment->free_lines * LINE_BYTES);
        else if (is_empty(index) && should_decommit(segment, urgency))
            decommit(index);
    }
    for (size_t id = 0; id < SPACE_COUNT; id++)
        release_tail(&heap.spaces[id]);
    return committed_before - heap.committed_bytes;
}

void segments_report(void)
{
    for (size_t id = 0; id < SPACE_COUNT; id++) {
        for (size_t index = heap.spaces[id].first; index < heap.spaces[id].end; index++) {
            TRACE(Segment, SEGMENT_RESERVE, id, segment_address(index), SEGMENT_BYTES);
            if (heap.segments[index].committed)
                TRACE(Segment, SEGMENT_COMMIT, id, segment_address(index), SEGMENT_BYTES);
        }
    }
}
