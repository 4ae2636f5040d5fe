/* Finishing a trace, in server mode with the help of other threads. */
#pragma once

#include "libgc/collect/tracer.h"

/* With the heap lock, outside a pause. Collections make do with the threads that could be had. */
void workers_start(void);

/* In a new process, which has none. */
void workers_forget(void);

/* Set while the background marker runs, which takes one worker's processor. */
extern _Atomic bool workers_share_processors;

/* Returns when the tracer's stack is empty. */
void workers_drain(struct tracer *tracer);
