#include "analyzer/base/thread.h"

#include <glib.h>
#include <sched.h>
#include <signal.h>

enum { SIGNAL_STACK_BYTES = 32768 };

struct start {
    void *(*run)(void *argument);
    void *argument;
    cpu_set_t cores; /* all that the process may use */
};

/* A sanitizer may have given the thread a signal stack of its own. */
void thread_prepare_for_overflow(void)
{
    static _Thread_local char memory[SIGNAL_STACK_BYTES];
    stack_t present;

    if (sigaltstack(NULL, &present) == 0 && (present.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){ .ss_sp = memory, .ss_size = sizeof memory }, NULL);
}

static void *begin(void *pointer)
{
    struct start start = *(struct start *)pointer;
    g_free(pointer);
    thread_prepare_for_overflow();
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
