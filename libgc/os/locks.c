#include "libgc/os/locks.h"

__thread volatile unsigned locks_held;

void lock_counted(pthread_mutex_t *lock)
{
    locks_held++;
    pthread_mutex_lock(lock);
}

void unlock_counted(pthread_mutex_t *lock)
{
    pthread_mutex_unlock(lock);
    locks_held--;
}
