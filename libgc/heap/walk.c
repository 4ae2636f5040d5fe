#include "libgc/heap/walk.h"

static bool is_in_use(size_t line)
{
    return segment_of_line(line)->committed && heap.states[line] < LINE_FREE;
}

/* The gen0 object after this one, or 0. */
static uintptr_t next_in_run(uintptr_t object)
{
    uintptr_t header = object_end(object);

    if (header % LINE_BYTES == 0 && (!is_in_use(line_of(header)) || state_at(header) != LINE_GEN0))
        return 0;
    if (object_is_wide(object) || !*(uint64_t *)header)
        return 0;
    /* A wide object's first word is its size, which is too small for a header. */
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
        object = state_at(object) == LINE_GEN0 ? next_in_run(object) : 0;
        if (object)
            marks_add(&heap.live, object);
    }
    return object;
}

void heap_index_gen0(void)
{
    for (size_t i = 0; i < runs_count(&heap.young_runs[GEN0]); i++) {
        struct line_run run = runs_at(&heap.young_runs[GEN0], i);
        for (size_t line = run.first; line < run.end; line++) {
            for (uint32_t bits = heap.live.objects[line]; bits; bits &= bits - 1) {
                uintptr_t object = first_word_address(line, bits);
                while ((object = next_in_run(object)) && !marks_have(&heap.live, object))
                    marks_add(&heap.live, object);
            }
        }
    }
}
