#include "libgc/collect/tracked.h"

static void add_pair(struct words *pairs, uintptr_t object, uintptr_t data)
{
    words_push(pairs, object);
    words_push(pairs, data);
}

void tracked_add(struct tracked *list, uintptr_t object, uintptr_t data)
{
    add_pair(&list->of_age[reference_age(object)], object, data);
}

static void update_age(struct tracked *list, enum generation age, const struct traversal *traversal,
                       const struct tracked_callbacks *callbacks)
{
    enum { AHEAD = 16 };
    struct words *pairs = &list->of_age[age];
    enum generation destination = traversal->destination[age];
    size_t kept = 0;

    for (size_t i = 0; i < pairs->count; i += 2) {
        uintptr_t object = pairs->items[i], data = pairs->items[i + 1];
        if (traversal->moves && i + AHEAD < pairs->count)
            __builtin_prefetch(header_of(pairs->items[i + AHEAD]));
        uintptr_t survivor = traversal_survivor(traversal, object);
        if (!survivor) {
            if (callbacks->died)
                callbacks->died(object, data, object_generation(object), callbacks->context);
        } else if (destination == age) {
            pairs->items[kept++] = survivor;
            pairs->items[kept++] = data;
        } else {
            add_pair(&list->of_age[destination], survivor, data);
            if (callbacks->promoted)
                callbacks->promoted(data, destination, callbacks->context);
        }
    }
    pairs->count = kept;
    if (kept == 0)
        words_clear(pairs);
}

void tracked_update(struct tracked *list, const struct traversal *traversal,
                    struct tracked_callbacks callbacks)
{
    /* Oldest first, so that no entry is seen twice. */
    for (int age = state_age(traversal->oldest); age >= (int)traversal->youngest; age--)
        update_age(list, age, traversal, &callbacks);
}

void tracked_visit(struct tracked *list, slot_visitor *visit, void *context)
{
    for (size_t age = GEN0; age <= GEN2; age++)
        for (size_t i = 0; i < list->of_age[age].count; i += 2)
            visit(&list->of_age[age].items[i], context);
}
