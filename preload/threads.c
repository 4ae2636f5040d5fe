#include "preload/threads.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { REMEMBERED_THREADS = 4096 };

/* A ring. The entry of a thread that has ended is hidden by that of the next to use its stack. */
static struct {
    uintptr_t low, bytes;
    pid_t tid;
} stacks[REMEMBERED_THREADS];
static _Atomic size_t added;

void threads_add_self(void)
{
    pthread_attr_t attributes;
    void *low = NULL;
    size_t bytes = 0;

    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    pthread_attr_getstack(&attributes, &low, &bytes);
    pthread_attr_destroy(&attributes);

    size_t at = added++ % REMEMBERED_THREADS;
    stacks[at].low = (uintptr_t)low;
    stacks[at].bytes = bytes;
    stacks[at].tid = gettid();
}

pid_t threads_find(uintptr_t address)
{
    for (size_t count = added, age = 1; age <= count && age <= REMEMBERED_THREADS; age++) {
        size_t at = (count - age) % REMEMBERED_THREADS;
        if (address - stacks[at].low < stacks[at].bytes)
            return stacks[at].tid;
    }
    return 0;
}
