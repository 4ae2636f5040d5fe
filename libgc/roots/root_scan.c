/* Reading the registered roots in a pause. Declared in roots.h. */
#include "libgc/heap/walk.h"
#include "libgc/roots/roots.h"

bool roots_are_unsettled;
size_t roots_visited_bytes;

/* A top that is still NULL means an empty stack. */
static size_t used_bytes(const struct root *root)
{
    size_t room = root->range.high - root->range.low, size = root->element->layout.size;

    if (root->length) {
        if (*root->length > room / size)
            FATAL("root '%s' has a length of %zu, and room for %zu", root->name, *root->length,
                  room / size);
        return *root->length * size;
    }
    if (!root->top)
        return room;
    size_t used = *root->top ? *root->top - root->range.low : 0;
    if (used > room)
        FATAL("root '%s' has its top at %p, outside its %zu elements at %p", root->name,
              (void *)*root->top, room / size, (void *)root->range.low);
    return used;
}

void roots_pin_unsettled(enum generation oldest, struct words *pins)
{
    if (!roots_are_unsettled)
        return;
    FOR_EACH_RANGE (range, &roots) {
        const struct root *root = (const struct root *)range;
        uintptr_t slot = range->low + (root->element->forms & FORM_UNION ? 0 : used_bytes(root));
        for (; slot + WORD_BYTES <= range->high; slot += WORD_BYTES) {
            uintptr_t address = word_may_refer_to(slot_word(slot));
            uintptr_t object = heap_holds(address) && reference_age(address) <= oldest
                                   ? heap_find_object(address)
                                   : 0;
            if (object)
                words_push(pins, object);
        }
    }
}

struct root_scan {
    reference_visitor *visit;
    void *context;
};

static inline void visit_if_settled(struct reference reference, void *context)
{
    const struct root_scan *scan = context;
    bool is_pinned =
        roots_are_unsettled && (reference.form & (FORM_UNION | FORM_TRACED)) == FORM_UNION;

    if (heap_holds(reference.address) && !is_pinned)
        scan->visit(reference, scan->context);
}

void root_visit(const struct root *root, reference_visitor *visit, void *context)
{
    visit_elements(walk_with(visit_if_settled, &(struct root_scan){ visit, context }),
                   root->range.low, root->element, used_bytes(root) / root->element->layout.size);
}

void roots_visit(reference_visitor *visit, void *context)
{
    roots_visited_bytes = 0;
    FOR_EACH_RANGE (range, &roots) {
        root_visit((const struct root *)range, visit, context);
        roots_visited_bytes += used_bytes((const struct root *)range);
    }
}
