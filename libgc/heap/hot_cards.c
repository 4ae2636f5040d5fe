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

/* A callback may report many references, and its value is listed once. */
static void note_intricate(struct words *slots, uintptr_t field)
{
    uintptr_t entry = field + REMEMBERED_INTRICATE;

    if (slots->count == 0 || slots->items[slots->count - 1] != entry)
        slots->items[slots->count++] = entry;
}

/* Without a branch on the target's age, which would be unpredictable. */
static inline void note_reference(struct reference reference, void *context)
{
    const struct card_scan *scan = context;
    if (!heap_holds(reference.address))
        return;
    enum line_state target = state_at(reference.address);
    bool is_condemned = target <= (enum line_state)scan->oldest;

    if (!(reference.form & (FORM_INTERIOR | FORM_TRACED))) {
        scan->slots->items[scan->slots->count] =
            reference.field + (reference.form ? REMEMBERED_TAGGED : REMEMBERED_PLAIN);
        scan->slots->count += is_condemned;
    } else if (is_condemned) {
        note_intricate(scan->slots, reference.field);
    }
    if (scan->oldest == GEN0 && heap.states[scan->line] != LINE_GEN1 && target == LINE_GEN1)
        cards_remember_gen1(reference.field, reference.form);
}

static __attribute__((flatten)) void scan_object(uintptr_t object, struct card_scan scan)
{
    uintptr_t start = line_address(scan.line);
    visit_object((struct reference_walk){ note_reference, &scan, 0, start, start + LINE_BYTES },
                 object);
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

    cards_take_whole(oldest, &lines);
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
