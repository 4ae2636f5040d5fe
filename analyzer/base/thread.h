/* Threads for short pieces of work. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread on another core than the caller's, and is false if there is none or it fails.
 * Left to itself, the scheduler may keep both on one core for longer than such work lasts.
 * A GThreadPool cannot place its threads, which is why short work does not use one. */
bool thread_start_elsewhere(pthread_t *thread, void *(*run)(void *argument), void *argument);

/* Lets a signal handler run on the calling thread even if its stack has overflowed. That happens
 * when memory runs out: GLib needs memory to report a failed allocation, and recurses without end.
 * A thread that allocates should call this first; thread_start_elsewhere does so itself. */
void thread_prepare_for_overflow(void);
