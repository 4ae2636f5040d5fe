/* The stacks that the program has registered, and its switches between stacks. */
#pragma once

#include "libgc/roots/thread.h"

/* Of struct gcs_stack. Guarded by the heap lock. */
extern struct ranges fibers;

/* The program has promised that it leaves a stack only through gcs_switch_stack. Without that,
 * a stack's `idle_sp` may be left over from a fiber that has ended. */
extern _Atomic bool fibers_switches_are_trusted;

/* With the heap lock. The fiber's stack or the thread's own that holds `sp`, or NULL. */
struct gcs_stack *fibers_stack_holding(struct thread *thread, uintptr_t sp);

_Noreturn void fibers_fail_unknown_stack(const struct thread *thread);
