/* The ways into a traversal from outside its loop: pins, roots, remembered slots, and the
 * references that need a search or a callback. Declared in traversal.h. */
#include "libgc/collect/traversal_slot.h"
#include "libgc/heap/hot_cards.h"

struct intricate_scan {
    struct traversal *traversal;
    unsigned remember_below;
    bool met_condemned;
};

static void visit_intricate(struct reference reference, void *context)
{
    struct intricate_scan *scan = context;

    if (!heap_holds(reference.address))
        return;
    unsigned state = state_at(reference.address);
    if (state < scan->remember_below)
        cards_remember_gen1(reference.field, reference.form);
    scan->met_condemned |= state <= scan->traversal->oldest;
    traversal_visit_reference(reference, scan->traversal);
}

void traversal_scan_intricate(struct traversal *traversal, struct object_part part,
                              unsigned owner_state)
{
    struct intricate_scan scan = { traversal, remember_below(traversal, owner_state), false };
    unsigned flags = traversal->youngest == LINE_GEN2 ? WALK_AS_MARKER : 0;

    visit_part((struct reference_walk){ visit_intricate, &scan, flags, 0, 0 }, part);
}

static bool is_condemned(const struct traversal *traversal, uintptr_t reference)
{
    return !traversal->keeps_all && heap_holds(reference) &&
           state_at(reference) >= traversal->youngest && state_at(reference) <= traversal->oldest;
}

bool traversal_pin(struct traversal *traversal, uintptr_t object)
{
    if (!is_condemned(traversal, object) || marks_have(&traversal->marks, object))
        return false;
    ASSERT(!(object_header(object) & HEADER_FORWARDED));
    marks_add(&traversal->marks, object);
    words_push(&traversal->stack, object - heap.base + state_at(object));
    return true;
}

void traversal_visit(uintptr_t *slot, void *context)
{
    struct traversal *traversal = context;

    if (!is_condemned(traversal, *slot))
        return;
    words_reserve(&traversal->stack, 1);
    struct hot hot = hot_open(traversal, mode_of(traversal));
    /* An entry cannot name a slot outside the heap. */
    if (traversal->moves && state_at(*slot) <= traversal->oldest_moved) {
        *hot.top = evacuate(&hot, slot, state_at(*slot));
        hot.top += *hot.top != 0;
    } else {
        visit_plain(walk_with(visit_inline, &hot), (uintptr_t)slot);
    }
    hot_close(&hot);
}

void traversal_visit_reference(struct reference reference, void *context)
{
    struct traversal *traversal = context;
    uintptr_t object = reference.address;

    if (!is_condemned(traversal, object) || is_torn(traversal, reference))
        return;
    if (reference.form & FORM_INTERIOR)
        object =
            leaves_live_whole(traversal) ? heap_find_unmoving(object) : heap_find_condemned(object);
    uintptr_t survivor = object;
    traversal_visit(&survivor, traversal);
    reference_move(reference, object, survivor);
}

/* Returns whether the field led to a condemned object. Its own object is not condemned. */
static NOINLINE bool visit_remembered_intricate(struct traversal *traversal, uintptr_t field)
{
    bool stays_older = state_at(field) >= LINE_GEN2 && traversal->destination[GEN0] == GEN1;
    struct intricate_scan scan = { traversal, stays_older ? LINE_GEN1 : 0, false };

    visit_object((struct reference_walk){ visit_intricate, &scan, 0, field, field + 1 },
                 heap_find_object(field));
    return scan.met_condemned;
}

void traversal_visit_remembered(struct traversal *traversal, const uintptr_t *slots, size_t count,
                                struct words *useful)
{
    enum { DISTANCE = 24 };
    uintptr_t *next_useful = useful->items + useful->count;

    words_reserve(&traversal->stack, count + 1);
    struct hot hot = hot_open(traversal, mode_of(traversal));
    for (size_t i = 0; i < count; i++) {
        uintptr_t tag = slots[i] & REMEMBERED_TAG_MASK, slot = slots[i] - tag;
        if (i + DISTANCE < count)
            __builtin_prefetch((const void *)slots[i + DISTANCE]);
        unsigned owner = state_at(slot);
        if (owner <= traversal->oldest)
            continue;
        if (UNLIKELY(tag == REMEMBERED_INTRICATE)) {
            hot_close(&hot);
            *next_useful = slot;
            next_useful += visit_remembered_intricate(traversal, slot);
            words_reserve(&traversal->stack, count - i + 1);
            hot.top = traversal->stack.items + traversal->stack.count;
            continue;
        }
        unsigned form = tag ? FORM_TAGGED : FORM_PLAIN;
        uintptr_t address = tag ? untagged(&hot, slot_word(slot)) : slot_word(slot);
        unsigned target = visit(&hot, (struct reference){ address, (uintptr_t *)slot, slot, form });
        if (target < LINE_GEN2 && owner >= LINE_GEN2 && traversal->destination[target] == GEN1)
            cards_remember_gen1(slot, form);
        *next_useful = slot;
        next_useful += target <= traversal->oldest;
    }
    hot_close(&hot);
    useful->count = next_useful - useful->items;
}

uintptr_t traversal_survivor(const struct traversal *traversal, uintptr_t reference)
{
    if (!is_condemned(traversal, reference) || marks_have(&traversal->marks, reference))
        return reference;
    uint64_t header = traversal->moves ? object_header(reference) : 0;
    return header & HEADER_FORWARDED ? header - HEADER_FORWARDED : 0;
}
