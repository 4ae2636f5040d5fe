#include "libgc/heap/hot_cards.h"

#include "libgc/heap/cards.h"
#include "libgc/heap/walk.h"

void hot_cards_add(size_t line)
{
    ASSERT(!marker_watches(line_address(line)));
    cards_mark_whole(line);
    __atomic_store_n(&heap.barrier_calls[line], 0, __ATOMIC_RELAXED);
}

bool hot_cards_were_hot(uintptr_t slot)
{
    return cards_is_whole(line_of(slot)) && state_at(slot) != LINE_GEN0 && !marker_watches(slot);
}

struct card_scan {
    size_t line;
    enum generation oldest;
    struct words *slots; /* with room for a card's */
};

/* Without a branch on the target's age, which would be unpredictable. */
static inline void note_slot(uintptr_t *slot, void *context)
{
    const struct card_scan *scan = context;
    if (line_of((uintptr_t)slot) != scan->line || !heap_holds(*slot))
        return;
    enum line_state target = state_at(*slot);

    scan->slots->items[scan->slots->count] = (uintptr_t)slot;
    scan->slots->count += target <= (enum line_state)scan->oldest;
    if (scan->oldest == GEN0 && heap.states[scan->line] != LINE_GEN1 && target == LINE_GEN1)
        cards_remember((uintptr_t)slot, GEN1);
}

/* Of a long array, only the elements that touch the line. */
static __attribute__((flatten)) void scan_object(uintptr_t object, struct card_scan scan)
{
    const struct gcs_type *type = object_type(object);

    if (!(object_header(object) & HEADER_BY_TYPE) || !type->tail) {
        object_visit_slots(object, note_slot, &scan);
        return;
    }
    uintptr_t tail = object + type->layout.size;
    size_t bytes = type->tail->layout.size;
    size_t first = excess(line_address(scan.line), tail) / bytes;
    size_t end = min_size(object_length(object),
                          (excess(line_address(scan.line + 1), tail) + bytes - 1) / bytes);

    visit_fields(object, type, note_slot, &scan);
    visit_elements(tail + first * bytes, type->tail, excess(end, first), note_slot, &scan);
}

/* `object` is the last one of an earlier card, which often reaches into this. Returns this card's.
 */
static uintptr_t scan_card(struct card_scan scan, uintptr_t object)
{
    uintptr_t start = line_address(scan.line);

    words_reserve(scan.slots, LINE_WORDS + 1);
    heap_index_line(scan.line);
    if (!object || object_end(object) <= start)
        object = heap_find_object(start);
    if (object && object < start)
        scan_object(object, scan);
    for (uint32_t bits = heap.live.objects[scan.line]; bits; bits &= bits - 1) {
        object = first_word_address(scan.line, bits);
        scan_object(object, scan);
    }
    return object;
}

void hot_cards_cool(enum generation oldest, struct words *slots)
{
    enum { AHEAD = 4 };
    static struct words lines;
    uintptr_t object = 0;

    cards_take_whole(&lines);
    for (size_t i = 0; i < lines.count; i++) {
        size_t line = lines.items[i];
        /* A background collection may have freed it. */
        if (heap.states[line] == LINE_GEN0 || heap.states[line] >= LINE_FREE)
            continue;
        heap.barrier_calls[line] = BARRIER_CALLS;
        if (state_age(heap.states[line]) <= oldest)
            continue;
        for (size_t at = 0; i + AHEAD < lines.count && at < LINE_BYTES; at += 64)
            __builtin_prefetch((const char *)line_address(lines.items[i + AHEAD]) + at);
        object = scan_card((struct card_scan){ line, oldest, slots }, object);
    }
    words_clear(&lines);
}
