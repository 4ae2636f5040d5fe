/* Counts the locks that a thread holds, other than the heap lock. A signal handler that forks or
 * exits must not wait for a lock that the code beneath it holds. */
#pragma once

#include <pthread.h>

/* Raised before a lock is taken, and lowered once it has been released. */
extern __thread volatile unsigned locks_held;

void lock_counted(pthread_mutex_t *lock);
void unlock_counted(pthread_mutex_t *lock);
