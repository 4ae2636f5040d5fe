#include "tracer/stop.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "tracer/procfs.h"

enum { PATIENCE_US = 1000000, WAIT_SLICE_US = 50 };

struct process_stop {
    pid_t pid;
    stopped_work *work;
    void *context;
    GHashTable *seen; /* the ids of the threads that have been listed */
    GArray *threads;  /* those that have stopped */
    GArray *signals;  /* of int: for each of those, the signal that it was about to get, or 0 */
    int64_t deadline_us, pause_ns;
    GError *error;
};

static bool has_ended(pid_t thread)
{
    g_autofree char *stat = procfs_read(thread, "stat");
    const char *state = procfs_stat_field(stat, STAT_STATE);
    return !state || *state == 'Z' || *state == 'X';
}

/* The last number on this line is the id in the innermost namespace. */
static pid_t own_id_of(pid_t thread)
{
    g_autofree char *status = procfs_read(thread, "status");
    char *line = status ? strstr(status, "\nNSpid:\t") : NULL;
    if (!line)
        return thread;
    *strchrnul(line + 1, '\n') = '\0';
    return (pid_t)g_ascii_strtoll(strrchr(line, '\t'), NULL, 10);
}

/* Asks the threads that have not been seen yet to stop, and appends their ids. */
static bool interrupt_new_threads(struct process_stop *stop, GArray *ids)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", stop->pid);
    g_autoptr(GDir) listing = g_dir_open(path, 0, &stop->error);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        pid_t id = (pid_t)g_ascii_strtoll(name, NULL, 10);
        if (!g_hash_table_add(stop->seen, GINT_TO_POINTER(id)))
            continue;
        if (ptrace(PTRACE_SEIZE, id, NULL, NULL) == 0) {
            ptrace(PTRACE_INTERRUPT, id, NULL, NULL);
            g_array_append_val(ids, id);
            continue;
        }
        int cause = errno;
        if (!has_ended(id))
            return TRACER_FAIL(&stop->error,
                               "it cannot be stopped (%s), as when it is in a debugger",
                               g_strerror(cause));
    }
    return listing;
}

/* WNOWAIT leaves a signal with its thread, so that it is not lost if gcscope dies. */
static bool await_thread(struct process_stop *stop, pid_t id)
{
    siginfo_t info = { 0 };
    while (waitid(P_PID, (id_t)id, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 &&
           info.si_pid == 0) {
        if (g_get_monotonic_time() > stop->deadline_us)
            return TRACER_FAIL(&stop->error, "its thread %d did not stop within a second", id);
        g_usleep(WAIT_SLICE_US);
    }
    struct stopped_thread thread = { .id = id, .own_id = own_id_of(id) };
    struct iovec registers = { &thread.registers, sizeof thread.registers };
    if (ptrace(PTRACE_GETREGSET, id, NT_PRSTATUS, &registers) != 0)
        return true; /* it has ended */
    int pending = info.si_status >> 8 == PTRACE_EVENT_STOP ? 0 : info.si_status;
    g_array_append_val(stop->threads, thread);
    g_array_append_val(stop->signals, pending);
    return true;
}

/* A thread may start another before it stops, so the list is read until it has no new one. */
static bool stop_threads(struct process_stop *stop)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(pid_t));
    do {
        g_array_set_size(ids, 0);
        if (!interrupt_new_threads(stop, ids))
            return false;
        for (guint i = 0; i < ids->len; i++)
            if (!await_thread(stop, g_array_index(ids, pid_t, i)))
                return false;
    } while (ids->len > 0);
    return true;
}

/* Only a stopped thread can be let go. The kernel frees the others when their tracer ends, which is
 * why this runs on a thread of its own. */
static void *trace(void *pointer)
{
    struct process_stop *stop = pointer;
    int64_t start_us = g_get_monotonic_time();
    stop->deadline_us = start_us + PATIENCE_US;
    if (stop_threads(stop))
        stop->work(stop->threads, stop->context, &stop->error);
    for (guint i = 0; i < stop->threads->len; i++)
        ptrace(PTRACE_DETACH, g_array_index(stop->threads, struct stopped_thread, i).id, NULL,
               (long)g_array_index(stop->signals, int, i));
    stop->pause_ns = (g_get_monotonic_time() - start_us) * 1000;
    return NULL;
}

bool while_stopped(pid_t pid, stopped_work *work, void *context, int64_t *pause_ns, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) threads = g_array_new(false, false, sizeof(struct stopped_thread));
    g_autoptr(GArray) signals = g_array_new(false, false, sizeof(int));
    struct process_stop stop = { pid, work, context, seen, threads, .signals = signals };

    /* Ctrl-Z would keep the process stopped for as long as gcscope is. */
    sighandler_t on_suspend = signal(SIGTSTP, SIG_IGN);
    GThread *tracer = g_thread_try_new("stop", trace, &stop, &stop.error);
    if (tracer)
        g_thread_join(tracer);
    signal(SIGTSTP, on_suspend);

    *pause_ns = stop.pause_ns;
    if (stop.error)
        g_propagate_error(error, stop.error);
    return !stop.error;
}
