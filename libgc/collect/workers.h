/* Finishing a trace, in server mode with the help of other threads. */
#pragma once

#include "libgc/collect/traversal.h"

/* With the heap lock, outside a pause. Collections make do with the threads that could be had. */
void workers_start(void);

/* In a new process, which has none. */
void workers_forget(void);

/* Set while the background marker runs, which takes one worker's processor. */
extern _Atomic bool workers_share_processors;

/* Returns when the traversal's stack is empty, or at the deadline if that is not 0. */
void workers_drain_until(struct traversal *traversal, uint64_t deadline_ns);

static inline void workers_drain(struct traversal *traversal)
{
    workers_drain_until(traversal, traversal->deadline_ns);
}
