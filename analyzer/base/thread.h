/* Threads for short pieces of work. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread on another core than the caller's, and is false if there is none or it fails.
 * Left to itself, the scheduler may keep both on one core for longer than such work lasts. */
bool thread_start_elsewhere(pthread_t *thread, void *(*run)(void *argument), void *argument);
