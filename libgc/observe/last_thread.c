#include "libgc/observe/last_thread.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libgc/observe/trace.h"
#include "libgc/os/os.h"

enum { WATCH_MS = 200 };

/* Returns INT_MAX if the kernel does not say. It counts the first thread even once that has ended.
 */
static int count_live_threads(void)
{
    FILE *status = fopen("/proc/self/status", "re");
    bool first_has_ended = false;
    int count = INT_MAX;

    for (char line[256]; status && fgets(line, sizeof line, status);) {
        first_has_ended |= strncmp(line, "State:\tZ", strlen("State:\tZ")) == 0;
        if (strncmp(line, "Threads:", strlen("Threads:")) == 0)
            count = (int)strtol(line + strlen("Threads:"), NULL, 10) - first_has_ended;
    }
    if (status)
        fclose(status);
    return count;
}

/* Names would not tell ours apart: a thread inherits its creator's. */
static bool program_has_threads(void)
{
    int own = os_started_threads;
    return count_live_threads() > own || os_started_threads != own;
}

static void *watch(void *attach)
{
    do
        poll(NULL, 0, WATCH_MS);
    while (program_has_threads());
    ((int (*)(void))attach)();
    exit(0);
}

static void start_watching(void *attach)
{
    os_start_thread(TRACE_THREAD_PREFIX "exit", watch, attach);
}

void last_thread_watch_after_self(int (*attach)(void))
{
    static pthread_key_t key;
    static bool has_key;

    has_key = has_key || pthread_key_create(&key, start_watching) == 0;
    if (has_key)
        pthread_setspecific(key, (void *)attach);
}
