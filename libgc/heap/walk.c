#include "libgc/heap/walk.h"

static bool is_in_use(size_t line)
{
    return segment_of_line(line)->committed && heap.states[line] < LINE_FREE;
}

static bool is_walkable(size_t line)
{
    return is_in_use(line) && (heap.states[line] == LINE_GEN0 || heap.unindexed[line]);
}

/* The object after this one in walkable lines, or 0. */
static ALWAYS_INLINE uintptr_t next_in_run(uintptr_t object)
{
    size_t size = header_size(object_header(object));
    uintptr_t header = object - WORD_BYTES + payload_footprint(size);

    if (size == HEADER_WIDE || (header % LINE_BYTES == 0 && !is_walkable(line_of(header))))
        return 0;
    /* Not if a zero ends the run, or a wide object's size follows, which is too small for a header.
     */
    return *(uint64_t *)header >> GCS_HEADER_TYPE_SHIFT_ ? header + WORD_BYTES : 0;
}

/* The last marked object with its header at or before `address`, if one is near enough to matter.
 */
static uintptr_t marked_before(uintptr_t address)
{
    size_t line = line_of(address + WORD_BYTES);
    size_t floor =
        excess(line_of(address) / SEGMENT_LINES * SEGMENT_LINES, lines_for(HEADER_WIDE) + 1);
    uint32_t bit = word_bit(address + WORD_BYTES),
             bits = heap.live.objects[line] & (bit | (bit - 1));

    while (!bits) {
        if (line == floor || !is_in_use(--line))
            return 0;
        bits = heap.live.objects[line];
    }
    return line_address(line) + (size_t)(31 - __builtin_clz(bits)) * WORD_BYTES;
}

uintptr_t heap_find_object(uintptr_t address)
{
    if (!heap_covers(address) || !heap_covers(address + WORD_BYTES) || !is_in_use(line_of(address)))
        return 0;
    uintptr_t object = segment_of_line(line_of(address))->spanning;
    if (object && address < object_end(object))
        return object;

    object = marked_before(address);
    while (object && object_end(object) <= address) {
        object = is_walkable(line_of(object)) ? next_in_run(object) : 0;
        if (object)
            marks_add(&heap.live, object);
    }
    return object;
}

/* From the line's first known object, through the first that starts in a later line. */
static void index_onwards(size_t line)
{
    if (!heap.live.objects[line] || !is_walkable(line))
        return;
    uintptr_t object = first_word_address(line, heap.live.objects[line]);
    while (line_of(object) == line && (object = next_in_run(object)))
        marks_add(&heap.live, object);
}

void heap_index_line(size_t line)
{
    if (!is_walkable(line))
        return;
    uintptr_t object = heap_find_object(line_address(line));
    if (object && object < line_address(line) && (object = next_in_run(object)))
        marks_add(&heap.live, object);
    index_onwards(line);
}

void heap_index_all(void)
{
    FOR_EACH_SEGMENT (index)
        for (size_t line = segment_lines(index).first; line < segment_lines(index).end; line++)
            index_onwards(line);
}
