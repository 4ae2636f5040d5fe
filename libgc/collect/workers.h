/* Finishing a trace, in server mode with the help of other threads. They only mark in place: while
 * a tracer still evacuates there is little to do, and it works alone. */
#pragma once

#include "libgc/collect/tracer.h"

/* With the heap lock, outside a pause. Collections make do with the threads that could be had. */
void workers_start(void);

/* In a new process, which has none. */
void workers_forget(void);

/* Returns when the tracer's stack is empty. */
void workers_drain(struct tracer *tracer);
