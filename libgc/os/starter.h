/* Starts the collector's threads, on a thread that holds no lock.
 *
 * pthread_create waits for a dlopen that is under way, and that waits for any thread inside
 * dl_iterate_phdr. Such a thread may be collecting, or waiting for the heap lock. So a collection
 * only orders the threads that it wants, and goes on without those that are late. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The threads that run one function. It must have static storage. */
struct crew {
    const char *name;
    void *(*run)(void *unused);
    _Atomic uint32_t count; /* running or ordered; one that cannot be started is taken off */

    _Atomic uint32_t ordered;
    _Atomic bool is_listed;
    struct crew *next;
};

/* Orders as many as are missing from `wanted`, and gives them a moment to start. */
void starter_order(struct crew *crew, uint32_t wanted);

/* From now on, `wake` makes another thread call starter_serve. Without such a thread, whoever
 * orders has to serve. */
void starter_delegate(void (*wake)(void));
void starter_serve(void);

/* In the child of a fork, where every crew is gone. */
void starter_forget(void);
