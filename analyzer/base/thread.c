#include "analyzer/base/thread.h"

#include <glib.h>
#include <sched.h>

struct start {
    void *(*run)(void *argument);
    void *argument;
    cpu_set_t cores; /* all that the process may use */
};

static void *begin(void *pointer)
{
    struct start start = *(struct start *)pointer;
    g_free(pointer);
    sched_setaffinity(0, sizeof start.cores, &start.cores);
    return start.run(start.argument);
}

bool thread_start_elsewhere(pthread_t *thread, void *(*run)(void *argument), void *argument)
{
    struct start start = { .run = run, .argument = argument };
    int own_core = sched_getcpu();
    if (own_core < 0 || sched_getaffinity(0, sizeof start.cores, &start.cores) != 0)
        return pthread_create(thread, NULL, run, argument) == 0;

    cpu_set_t others = start.cores;
    CPU_CLR(own_core, &others);
    pthread_attr_t attributes;
    if (CPU_COUNT(&others) == 0 || pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
    struct start *copy = g_memdup2(&start, sizeof start);
    bool started = pthread_create(thread, &attributes, begin, copy) == 0;
    pthread_attr_destroy(&attributes);
    if (!started)
        g_free(copy);
    return started;
}
