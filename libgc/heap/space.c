#include "libgc/heap/space.h"

#include "libgc/heap/quarantine.h"
#include "libgc/heap/segment.h"

static size_t size_class(size_t lines)
{
    return min_size(63 - __builtin_clzll(lines), SIZE_CLASSES - 1);
}

static void rewind_cursors(struct managed_space *space, size_t line)
{
    for (size_t i = 0; i < SIZE_CLASSES; i++)
        space->cursors[i] = min_size(space->cursors[i], line);
}

/* Where the free lines from `line` end, looking no further than `most` or committed memory. */
static size_t free_run_end(size_t line, size_t most)
{
    size_t end = line + most;

    while (line < end && segment_of_line(line)->committed) {
        size_t stop = min_size(end, round_up(line + 1, SEGMENT_LINES));
        line = bytes_skip(heap.states, line, stop, LINE_FREE);
        if (line < stop)
            break;
    }
    return line;
}

/* Of the runs that start from `line` to the end of its segment. Empty if none is long enough. */
static struct line_run find_in_segment(size_t line, size_t space_end, size_t least, size_t most)
{
    struct managed_segment *segment = segment_of_line(line);
    size_t end = round_up(line + 1, SEGMENT_LINES), longest = 0;
    bool sees_all = line % SEGMENT_LINES == 0;

    if (!segment->committed || segment->free_lines == 0)
        return (struct line_run){ end, end };
    /* The run at the end is not covered, since it grows when the next segment changes. */
    if (segment->too_long && least >= segment->too_long) {
        size_t first = line;
        for (line = end; line > first && heap.states[line - 1] == LINE_FREE;)
            line--;
        sees_all = false;
    }
    while (line < end && (line = bytes_find(heap.states, line, end, LINE_FREE)) < end) {
        size_t run_end = free_run_end(line, min_size(most, space_end - line));
        if (run_end - line >= least)
            return (struct line_run){ line, run_end };
        longest = run_end < end ? max_size(longest, run_end - line) : longest;
        line = run_end;
    }
    if (sees_all)
        segment->too_long = longest + 1;
    return (struct line_run){ end, end };
}

static struct line_run find_free(const struct managed_space *space, size_t line, size_t least,
                                 size_t most)
{
    size_t end = space->end * SEGMENT_LINES;

    for (line = max_size(line, space->first * SEGMENT_LINES); line < end;) {
        struct line_run run = find_in_segment(line, end, least, most);
        if (run.first < run.end)
            return run;
        line = run.end;
    }
    return (struct line_run){ end, end };
}

static struct line_run find_or_grow(enum space_id id, size_t least, size_t most)
{
    struct managed_space *space = &heap.spaces[id];
    size_t *cursor = &space->cursors[size_class(least)];
    struct line_run run = find_free(space, *cursor, least, most);

    *cursor = run.end;
    if (run.first < run.end)
        return run;
    size_t start = segments_grow(id, least);
    /* The cursor may have passed a run that was too short only for another request of its class. */
    if (start == SIZE_MAX)
        return find_free(space, 0, least, most);
    rewind_cursors(space, start);
    return find_free(space, start, least, most);
}

static struct claim take(struct line_run run, enum line_state state)
{
    struct claim claim = { run, run.first };

    ASSERT(bytes_skip(heap.states, run.first, run.end, LINE_FREE) == run.end);
    lines_assign(run, state);
    for (size_t line = run.first; line < run.end;) {
        struct managed_segment *segment = segment_of_line(line);
        size_t first = line - line % SEGMENT_LINES, stop = min_size(run.end, first + SEGMENT_LINES);
        if (first + segment->used_lines > line)
            claim.zero_from = min_size(stop, first + segment->used_lines);
        if (segment->used_lines == 0 && state < LINE_GEN2) {
            segments_commit_ahead(first / SEGMENT_LINES);
            rewind_cursors(&heap.spaces[SPACE_SMALL], stop);
        }
        segment->used_lines = max_size(segment->used_lines, stop - first);
        ASSERT(segment->committed && segment->free_lines >= stop - line);
        segment->free_lines -= stop - line;
        if (stop % SEGMENT_LINES == 0)
            segment->too_long = 0;
        segment->changed_ns = heap.clock_ns;
        line = stop;
    }
    heap.line_bytes[state_age(state)] += (run.end - run.first) * LINE_BYTES;
    if (state < LINE_GEN2)
        runs_add(&heap.young_runs[state], run);
    return claim;
}

/* Whole pages, so that the quarantine can close them when their objects have gone. */
static struct line_run find_pages(enum space_id id, size_t least, size_t most)
{
    size_t page = quarantine_page_lines;
    least = round_up(least, page);

    struct line_run run = find_or_grow(id, least + page - 1, max_size(least, most) + page - 1);
    if (run.first == run.end)
        return run;
    return (struct line_run){ round_up(run.first, page), run.end - run.end % page };
}

struct claim space_claim(enum space_id id, size_t least, size_t most, enum line_state state)
{
    struct line_run run = { 0, 0 };

    if (UNLIKELY(quarantine_page_lines)) {
        run = find_pages(id, least, most);
        if (run.first == run.end)
            quarantine_release(0, space_free);
    }
    if (run.first == run.end)
        run = find_or_grow(id, least, most);
    return run.first == run.end ? (struct claim){ run, 0 } : take(run, state);
}

void space_free(struct line_run run)
{
    ASSERT(bytes_find(heap.states, run.first, run.end, LINE_FREE) == run.end);
    memset(heap.states + run.first, LINE_FREE, run.end - run.first);
    for (size_t line = run.first; line < run.end;) {
        struct managed_segment *segment = segment_of_line(line);
        size_t stop = min_size(run.end, round_up(line + 1, SEGMENT_LINES));
        segment->free_lines += stop - line;
        segment->too_long = 0;
        if (line % SEGMENT_LINES == 0)
            segment->spanning = 0;
        line = stop;
    }
    rewind_cursors(&heap.spaces[space_of(line_address(run.first))], run.first);
}

static size_t count_lines(size_t segment, signed char state)
{
    enum { BATCH = 64 }; /* vectors, few enough that no sum overflows */
    const byte_vector *states = (const byte_vector *)(heap.states + segment * SEGMENT_LINES);
    size_t count = 0;

    for (size_t first = 0; first < SEGMENT_LINES / sizeof *states; first += BATCH) {
        byte_vector sums = { 0 };
        for (size_t i = first; i < first + BATCH; i++)
            sums -= states[i] == state;
        for (size_t byte = 0; byte < sizeof sums; byte++)
            count += sums[byte];
    }
    return count;
}

void spaces_recount(void)
{
    heap.line_bytes[GEN2] = 0;
    for (size_t id = 0; id < SPACE_COUNT; id++) {
        heap.spaces[id].held_bytes = heap.spaces[id].old_line_bytes = 0;
        rewind_cursors(&heap.spaces[id], 0);
    }
    FOR_EACH_SEGMENT (index) {
        size_t old_lines = count_lines(index, LINE_GEN2);
        heap.segments[index].free_lines = count_lines(index, LINE_FREE);
        heap.segments[index].too_long = 0;
        heap.line_bytes[GEN2] += old_lines * LINE_BYTES;
        struct managed_space *space = &heap.spaces[space_of(line_address(index * SEGMENT_LINES))];
        space->old_line_bytes += old_lines * LINE_BYTES;
        space->held_bytes += old_lines > 0 ? SEGMENT_BYTES : 0;
    }
}

void space_note_wide(uintptr_t object)
{
    size_t last = line_of(object_end(object) - 1);
    for (size_t line = round_up(line_of(object) + 1, SEGMENT_LINES); line <= last;
         line += SEGMENT_LINES)
        segment_of_line(line)->spanning = object;
}
