/* The slots outside the heap that the program has registered. Guarded by the heap lock. */
#pragma once

#include "libgc/heap/object.h"
#include "libgc/roots/ranges.h"

struct thread;

struct root {
    struct range range;
    const struct thread *added_by; /* only to compare: the thread may be gone */
    char name[];
};

/* Of struct root. */
extern struct ranges roots;

/* Of struct root: those whose memory may have gone with a thread. They are scanned as stacks are,
 * which is right whether or not it has. */
extern struct ranges roots_orphaned;

/* Without the lock, at the calling thread's exit. The thread-locals of a library that came by
 * dlopen are not on the thread's stack, but in memory from malloc. */
void roots_remove_own_thread_locals(void);

void roots_remove_within(const struct range *memory);
void roots_orphan_within(const struct range *memory);

/* Any root that another thread added may be one of its thread-locals. */
void roots_orphan_unless_added_by(const struct thread *one, const struct thread *other);

static ALWAYS_INLINE void roots_visit(slot_visitor *visit, void *context)
{
    FOR_EACH_RANGE (root, &roots)
        for (uintptr_t slot = root->low; slot < root->high; slot += WORD_BYTES)
            visit((uintptr_t *)slot, context);
}
