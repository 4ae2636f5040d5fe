#include "libgc/heap/walk.h"

#include "libgc/os/working_memory.h"

/* What else goes on during a search. */
enum company {
    ALONE,
    BESIDE_THREADS, /* others may add to the same table of starts */
    BESIDE_COPYING, /* so too, and they replace headers by forwarding addresses */
};

/* A copy of heap.live.objects, right for the lines that the running collection has condemned. */
static uint32_t *saved_starts;

static bool is_in_use(size_t line)
{
    return segment_of_line(line)->committed && heap.states[line] < LINE_FREE;
}

static bool is_walkable(size_t line)
{
    return is_in_use(line) && (heap.states[line] == LINE_GEN0 || heap.unindexed[line]);
}

static ALWAYS_INLINE size_t stated_size(uintptr_t object, enum company company)
{
    uint64_t header = company == BESIDE_COPYING ? settled_header(object) : object_header(object);

    if (company == BESIDE_COPYING && header & HEADER_FORWARDED)
        header = settled_header(header - HEADER_FORWARDED);
    return header_size(header);
}

static ALWAYS_INLINE uintptr_t end_of(uintptr_t object, enum company company)
{
    size_t size = stated_size(object, company);
    return object - WORD_BYTES +
           payload_footprint(size == HEADER_WIDE ? header_of(object)[-1] : size);
}

/* The object after this one in walkable lines, or 0. */
static ALWAYS_INLINE uintptr_t next_in_run(uintptr_t object, enum company company)
{
    size_t size = stated_size(object, company);
    uintptr_t header = object - WORD_BYTES + payload_footprint(size);

    if (size == HEADER_WIDE || (header % LINE_BYTES == 0 && !is_walkable(line_of(header))))
        return 0;
    /* A zero ends the run. So does a wide object's size, which is too small for a header. A search
     * beside copying is for an object that exists, and so never comes to either. */
    uint64_t word = slot_word(header);
    return (company == BESIDE_COPYING ? word : word >> GCS_HEADER_TYPE_SHIFT_) ? header + WORD_BYTES
                                                                               : 0;
}

/* The last known object with its header at or before `address`, if one is near enough to matter.
 * An object's lines all have one state. */
static uintptr_t start_before(const uint32_t *starts, uintptr_t address)
{
    size_t line = line_of(address + WORD_BYTES);
    size_t floor =
        excess(line_of(address) / SEGMENT_LINES * SEGMENT_LINES, lines_for(HEADER_WIDE) + 1);
    enum line_state state = state_at(address);
    uint32_t bit = word_bit(address + WORD_BYTES);
    uint32_t bits = heap.states[line] == state ? starts[line] & (bit | (bit - 1)) : 0;

    while (!bits) {
        if (line == floor || !is_in_use(--line) || heap.states[line] != state)
            return 0;
        bits = starts[line];
    }
    return line_address(line) + (size_t)(31 - __builtin_clz(bits)) * WORD_BYTES;
}

/* Adds the objects that it passes to `starts`, so that no stretch is walked twice. */
static ALWAYS_INLINE uintptr_t find(uint32_t *starts, uintptr_t address, enum company company)
{
    if (!heap_covers(address) || !heap_covers(address + WORD_BYTES) || !is_in_use(line_of(address)))
        return 0;
    uintptr_t object = segment_of_line(line_of(address))->spanning;
    if (object && state_at(object) == state_at(address) && address < end_of(object, company))
        return object;

    object = start_before(starts, address);
    while (object && end_of(object, company) <= address) {
        object = is_walkable(line_of(object)) ? next_in_run(object, company) : 0;
        if (object && company == ALONE)
            starts[line_of(object)] |= word_bit(object);
        else if (object)
            __atomic_fetch_or(&starts[line_of(object)], word_bit(object), __ATOMIC_RELAXED);
    }
    return object;
}

uintptr_t heap_find_object(uintptr_t address)
{
    return find(heap.live.objects, address, ALONE);
}

uintptr_t heap_find_unmoving(uintptr_t address)
{
    return find(heap.live.objects, address, BESIDE_THREADS);
}

void heap_save_starts(struct line_run lines)
{
    if (!(forms_in_use.forms & FORM_INTERIOR))
        return;
    if (!saved_starts)
        saved_starts = working_memory_map(heap.bytes / LINE_BYTES * sizeof *saved_starts);
    memcpy(saved_starts + lines.first, heap.live.objects + lines.first,
           (lines.end - lines.first) * sizeof *saved_starts);
}

uintptr_t heap_find_condemned(uintptr_t address)
{
    return find(saved_starts, address, BESIDE_COPYING);
}

/* From the line's first known object, through the first that starts in a later line. */
static void index_onwards(size_t line)
{
    if (!heap.live.objects[line] || !is_walkable(line))
        return;
    uintptr_t object = first_word_address(line, heap.live.objects[line]);
    while (line_of(object) == line && (object = next_in_run(object, ALONE)))
        marks_add(&heap.live, object);
}

void heap_index_line(size_t line)
{
    if (!is_walkable(line))
        return;
    uintptr_t object = heap_find_object(line_address(line));
    if (object && object < line_address(line) && (object = next_in_run(object, ALONE)))
        marks_add(&heap.live, object);
    index_onwards(line);
}

void heap_index_all(void)
{
    FOR_EACH_SEGMENT (index)
        for (size_t line = segment_lines(index).first; line < segment_lines(index).end; line++)
            index_onwards(line);
}
