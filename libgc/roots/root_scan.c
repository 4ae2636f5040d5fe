/* Reading the registered roots in a pause. Declared in roots.h. */
#include "libgc/heap/walk.h"
#include "libgc/os/memcheck.h"
#include "libgc/roots/roots.h"

enum roots_trust roots_trust;
size_t roots_visited_bytes;

/* A top that is still NULL means an empty stack. */
static size_t used_bytes(const struct root *root)
{
    size_t room = root->range.high - root->range.low, size = root->element->layout.size;

    if (root->length) {
        size_t length = 0;
        __builtin_memcpy(&length, root->length, root->length_bytes); /* little-endian */
        if (length > room / size)
            FATAL("root '%s' has a length of %zu, and room for %zu", root->name, length,
                  room / size);
        return length * size;
    }
    if (!root->top)
        return room;
    size_t used = *root->top ? *root->top - root->range.low : 0;
    if (used > room)
        FATAL("root '%s' has its top at %p, outside its %zu elements at %p", root->name,
              (void *)*root->top, room / size, (void *)root->range.low);
    return used;
}

static bool is_pinned(const struct root *root)
{
    return roots_trust == ROOTS_PINNED &&
           (root->top || root->length || root->element->forms & FORM_UNION);
}

void roots_pin_unsettled(enum generation oldest, struct words *pins)
{
    if (roots_trust != ROOTS_PINNED)
        return;
    FOR_EACH_RANGE (range, &roots) {
        if (!is_pinned((const struct root *)range))
            continue;
        for (uintptr_t slot = range->low; slot + WORD_BYTES <= range->high; slot += WORD_BYTES) {
            uintptr_t address = word_may_refer_to(slot_word(slot));
            if (!heap_holds(address) || reference_age(address) > oldest)
                continue;
            uintptr_t object = heap_find_object(memcheck_defined(address));
            if (object)
                words_push(pins, object);
        }
    }
}

struct root_scan {
    reference_visitor *visit;
    void *context;
    bool is_pinned;
};

/* FORM_UNION is what makes a snapshot's trace check that an address is an object's. */
static inline void visit_unless_pinned(struct reference reference, void *context)
{
    const struct root_scan *scan = context;

    if (!heap_holds(reference.address) || (scan->is_pinned && !(reference.form & FORM_TRACED)))
        return;
    if (roots_trust == ROOTS_CHECKED && !(reference.form & FORM_INTERIOR))
        reference.form |= FORM_UNION;
    scan->visit(reference, scan->context);
}

void root_visit(const struct root *root, reference_visitor *visit, void *context)
{
    struct root_scan scan = { visit, context, is_pinned(root) };

    visit_elements(walk_with(visit_unless_pinned, &scan), root->range.low, root->element,
                   used_bytes(root) / root->element->layout.size);
}

void roots_visit(reference_visitor *visit, void *context)
{
    roots_visited_bytes = 0;
    FOR_EACH_RANGE (range, &roots) {
        root_visit((const struct root *)range, visit, context);
        roots_visited_bytes += used_bytes((const struct root *)range);
    }
}
