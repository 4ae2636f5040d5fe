/* Objects that the collector follows without keeping them alive, each with a word of data. They are
 * listed by generation, so that a collection reads only those that it can affect. */
#pragma once

#include "libgc/collect/traversal.h"

struct tracked {
    struct words of_age[3]; /* pairs of object and data */
};

/* Either function may be NULL. */
struct tracked_callbacks {
    void (*died)(uintptr_t object, uintptr_t data, enum generation was, void *context);
    void (*promoted)(uintptr_t data, enum generation now, void *context);
    void *context;
};

/* Where no pause can come. */
void tracked_add(struct tracked *list, uintptr_t object, uintptr_t data);

/* After a trace, before its sweep: drops the dead and follows the survivors. */
void tracked_update(struct tracked *list, const struct traversal *traversal,
                    struct tracked_callbacks callbacks);

/* Each object's data is in the word after its slot. */
void tracked_visit(struct tracked *list, slot_visitor *visit, void *context);
