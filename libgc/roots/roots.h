/* The slots outside the heap that the program has registered. Guarded by the heap lock. */
#pragma once

#include "libgc/heap/object.h"
#include "libgc/roots/ranges.h"

struct root {
    struct range range;
    char name[];
};

/* Of struct root. */
extern struct ranges roots;

void roots_remove_within(const struct range *memory);

static ALWAYS_INLINE void roots_visit(slot_visitor *visit, void *context)
{
    FOR_EACH_RANGE (root, &roots)
        for (uintptr_t slot = root->low; slot < root->high; slot += WORD_BYTES)
            visit((uintptr_t *)slot, context);
}
