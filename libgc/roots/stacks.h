/* Conservative roots: the stacks and registers of threads and fibers, and orphaned memory.
 *
 * An orphan is a stack or a root whose thread is gone, but which the program may still use. Its
 * memory can be reused or unmapped without notice, so it is only read, and through the kernel. */
#pragma once

#include "libgc/roots/thread.h"

typedef void stack_visitor(uintptr_t object, const struct gcs_stack *stack, void *context);

/* In a pause. Visits, perhaps repeatedly, each object of `oldest` or younger that a word points
 * into or just past. Returns the bytes scanned.
 *
 * A thread may have been stopped between the barrier's test and a plain store. Every address that
 * could be such a store's slot is added to `store_targets`, unless that is NULL. */
size_t stacks_visit(enum generation oldest, stack_visitor *visit, void *context,
                    struct words *store_targets);

/* Both with the heap lock. An orphan is forgotten when its memory serves a new thread. */
void stacks_add_orphan(const struct gcs_stack *stack);
void stacks_remove_orphans_within(const struct range *memory);
