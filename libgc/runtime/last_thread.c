#include "libgc/runtime/last_thread.h"

#include <dirent.h>
#include <fcntl.h>
#include <gcscope/gc.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libgc/observe/trace.h"
#include "libgc/os/os.h"

enum { WATCH_MS = 200 };

static bool is_live_program_thread(int tasks, const char *name)
{
    char path[300], stat[64] = "";
    snprintf(path, sizeof path, "%s/stat", name);
    int fd = openat(tasks, path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, stat, sizeof stat - 1);
    if (fd >= 0)
        close(fd);
    /* One that has just gone may have started another, which this pass would miss. */
    return length <= 0 || !(strstr(stat, " (" TRACE_THREAD_PREFIX) || strstr(stat, ") Z "));
}

static bool program_has_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    bool found = !tasks;

    for (struct dirent *task; !found && (task = readdir(tasks));)
        found = task->d_name[0] != '.' && is_live_program_thread(dirfd(tasks), task->d_name);
    if (tasks)
        closedir(tasks);
    return found;
}

static void *watch(void *unused)
{
    (void)unused;
    /* Twice, because a listing can miss a thread when another ends meanwhile. */
    for (int empty_listings = 0; empty_listings < 2;) {
        poll(NULL, 0, empty_listings ? 0 : WATCH_MS);
        empty_listings = program_has_threads() ? 0 : empty_listings + 1;
    }
    /* The program's exit handlers run on this thread, and may use the heap. */
    gcs_thread_attach();
    exit(0);
}

static void start_watching(void *unused)
{
    (void)unused;
    os_start_thread(TRACE_THREAD_PREFIX "exit", watch, NULL);
}

void last_thread_watch_after_self(void)
{
    static pthread_key_t key;
    static bool has_key;

    has_key = has_key || pthread_key_create(&key, start_watching) == 0;
    if (has_key)
        pthread_setspecific(key, &key);
}
