#include "libgc/heap/hot_cards.h"

#include "libgc/heap/cards.h"
#include "libgc/heap/walk.h"

void hot_cards_add(size_t line)
{
    cards_mark_whole(line);
    __atomic_store_n(&heap.barrier_calls[line], 0, __ATOMIC_RELAXED);
}

static inline void remember_if_in_line(uintptr_t *slot, void *context)
{
    size_t line = *(const size_t *)context;

    if (line_of((uintptr_t)slot) == line && reference_age(*slot) < state_age(heap.states[line]))
        cards_remember((uintptr_t)slot, reference_age(*slot));
}

/* Of a long array, only the elements that touch the line. */
static void scan_in_line(uintptr_t object, size_t line)
{
    const struct gcs_type *type = object_type(object);

    if (!type->tail) {
        object_visit_slots(object, remember_if_in_line, &line);
        return;
    }
    uintptr_t tail = object + type->layout.size;
    size_t bytes = type->tail->layout.size;
    size_t first = excess(line_address(line), tail) / bytes;
    size_t end =
        min_size(object_length(object), (excess(line_address(line + 1), tail) + bytes - 1) / bytes);

    visit_fields(object, type, remember_if_in_line, &line);
    visit_elements(tail + first * bytes, type->tail, excess(end, first), remember_if_in_line,
                   &line);
}

void hot_cards_cool(void)
{
    static struct words lines;
    uintptr_t object = 0; /* the latest scanned, which often reaches into the next card */

    cards_take_whole(&lines);
    for (size_t i = 0; i < lines.count; i++) {
        size_t line = lines.items[i];
        if (i + 4 < lines.count)
            for (size_t at = 0; at < LINE_BYTES; at += 64)
                __builtin_prefetch((const char *)line_address(lines.items[i + 4]) + at);
        /* A background collection may have freed it. */
        if (heap.states[line] == LINE_GEN0 || heap.states[line] >= LINE_FREE)
            continue;
        heap.barrier_calls[line] = BARRIER_CALLS;
        if (!object || object_end(object) <= line_address(line))
            object = heap_find_object(line_address(line));
        if (object && object < line_address(line))
            scan_in_line(object, line);
        for (uint32_t bits = heap.live.objects[line]; bits; bits &= bits - 1) {
            object = first_word_address(line, bits);
            scan_in_line(object, line);
        }
    }
    words_clear(&lines);
}
