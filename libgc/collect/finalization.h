/* Finalizable objects, the queue of those found dead, and the thread that runs their finalizers.
 * The queue is a root. All is guarded by the heap lock. */
#pragma once

#include "libgc/collect/collection.h"

/* Without the heap lock. */
void finalization_register(uintptr_t object);

/* After a trace: queues the objects that it did not reach, and gives them to the traversal. */
void finalization_queue_dead(struct running_collection *gc);

/* The queued objects that may be in `oldest` or younger. */
void finalization_visit_queue(enum generation oldest, slot_visitor *visit, void *context);
void finalization_visit_registered(slot_visitor *visit, void *context);

/* After a pause: starts or wakes the thread if there is work. */
void finalization_resume(void);
void finalization_forget_thread(void);

/* Both drop the heap lock, and wait for as long as finalizers keep finishing. The first waits for
 * those now queued, and returns whether any ran; the second, only while the queue is very long. */
bool finalization_catch_up(void);
void finalization_slow_down(void);

size_t finalization_pending(void);
uint64_t finalization_run_count(void);
