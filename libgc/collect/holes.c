#include "libgc/collect/holes.h"

#include <stdatomic.h>

enum {
    BATCH_LINES = 128,
    AHEAD_LINES = 8,
    MOST_OBJECTS_PASSED = 256, /* in one call, which bounds the cost of searching a dense gen2 */
};

/* In lines from the start of the small space: where each lane's search goes on, and where it was
 * when the collection began. */
static _Atomic size_t cursors[LANES];
static size_t earlier_cursors[LANES];

static struct line_run lines_between(size_t from, size_t to)
{
    const struct managed_space *space = &heap.spaces[SPACE_SMALL];
    size_t first = space->first * SEGMENT_LINES;
    size_t end = __atomic_load_n(&space->end, __ATOMIC_RELAXED) * SEGMENT_LINES;

    return (struct line_run){ min_size(first + from, end), min_size(first + to, end) };
}

static bool claim_batch(struct hole_search *search, size_t lane)
{
    size_t from = cursors[lane];

    do {
        search->lines = lines_between(from, from + BATCH_LINES);
        if (search->lines.first == search->lines.end)
            return false;
        search->prefetched_end = search->lines.first;
    } while (!atomic_compare_exchange_weak(&cursors[lane], &from, from + BATCH_LINES));
    return true;
}

static bool may_have_holes(size_t line, size_t lane)
{
    return heap.states[line] == LINE_GEN2 && heap.lanes[line] == lane && !heap.unindexed[line];
}

/* The first object with its header from `at` to before `end`, or 0. Its payload may begin at `end`.
 */
static uintptr_t next_object(uintptr_t at, uintptr_t end)
{
    size_t line = line_of(at + WORD_BYTES), last = line_of(end);
    uint32_t bits = heap.live.objects[line] & -word_bit(at + WORD_BYTES);

    while (!bits && line < last)
        bits = heap.live.objects[++line];
    uintptr_t object = bits ? first_word_address(line, bits) : 0;
    return object <= end ? object : 0;
}

static bool open_run(struct hole_search *search, size_t lane)
{
    struct line_run *lines = &search->lines;

    while (lines->first == lines->end || !may_have_holes(lines->first, lane)) {
        if (lines->first < lines->end)
            lines->first = bytes_find(heap.lanes, lines->first + 1, lines->end, lane);
        else if (!claim_batch(search, lane))
            return false;
    }
    size_t first = lines->first;
    while (lines->first < lines->end && may_have_holes(lines->first, lane))
        lines->first++;
    search->at = line_address(first);
    search->end = line_address(lines->first);

    /* An object from the line before may reach in, by an unknown amount. */
    if (heap.states[first - 1] == LINE_GEN2) {
        uintptr_t object = next_object(search->at, search->end);
        search->at = object ? extent_start(object) : search->end;
    }
    return true;
}

/* The headers are read to find the holes, and the holes are then written. */
static void prefetch_ahead(struct hole_search *search, size_t lane)
{
    size_t line = max_size(search->prefetched_end, line_of(search->at));

    for (; line < min_size(line_of(search->at) + AHEAD_LINES, search->lines.end); line++)
        if (may_have_holes(line, lane))
            lines_prefetch((struct line_run){ line, line + 1 }, LINE_BYTES);
    search->prefetched_end = line;
}

struct hole holes_find(struct hole_search *search, size_t lane, size_t bytes)
{
    for (size_t passed = 0; passed < MOST_OBJECTS_PASSED; passed++) {
        if (search->at >= search->end) {
            if (!open_run(search, lane))
                break;
            continue;
        }
        prefetch_ahead(search, lane);
        uintptr_t object = next_object(search->at, search->end);
        struct hole hole = { search->at, object ? extent_start(object) : search->end };
        search->at = object ? extent_end(object) : search->end;
        if (hole.end >= hole.start + bytes)
            return hole;
    }
    return (struct hole){ 0, 0 };
}

void holes_clear_line_marks(void)
{
    for (size_t lane = 0; lane < LANES; lane++) {
        struct line_run lines = lines_between(earlier_cursors[lane], cursors[lane]);
        memset(heap.live.lines + lines.first, 0, lines.end - lines.first);
        earlier_cursors[lane] = cursors[lane];
    }
}

void holes_rewind(void)
{
    for (size_t lane = 0; lane < LANES; lane++)
        cursors[lane] = earlier_cursors[lane] = 0;
}
