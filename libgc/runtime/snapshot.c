#include "libgc/runtime/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "libgc/collect/collection.h"
#include "libgc/collect/workers.h"
#include "libgc/observe/trace.h"
#include "libgc/os/memory_load.h"
#include "libgc/roots/pause.h"
#include "libgc/runtime/snapshot_file.h"

struct snapshot_job {
    int fd;
    struct snapshot_header header;
    bool with_values, may_clone;
    pid_t clone; /* or 0 */
    int error;
};

/* The program may go on to write every page that it has, and each is then copied. */
static bool has_room_for_clone(void)
{
    struct memory_usage load = memory_load_read("");
    size_t resident = memory_resident_bytes();
    return resident > 0 &&
           excess(load.limit_bytes, load.used_bytes) > resident + resident / 4 + 8 * MB;
}

/* Its copies of the program's pipes and sockets would keep them open. */
static void run_clone(const struct snapshot_job *job)
{
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    if (job->fd > 0)
        close_range(0, job->fd - 1, 0);
    close_range(job->fd + 1, ~0u, 0);
    prctl(PR_SET_NAME, TRACE_THREAD_PREFIX "snapshot");
    workers_forget();
    syscall(SYS_exit_group, snapshot_write(job->fd, job->header, job->with_values));
}

/* A clone with no exit signal raises no SIGCHLD, and the program's wait() does not see it. */
static void capture(void *data)
{
    struct snapshot_job *job = data;
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    job->header.unix_ns = now.tv_sec * NS_PER_SECOND + now.tv_nsec;
    job->header.monotonic_ns = heap.clock_ns;
    job->header.heap_base = heap.base;
    job->header.collections = collection_totals.started;

    long clone = job->may_clone ? syscall(SYS_clone, 0, NULL, NULL, NULL, NULL) : -1;
    if (clone == 0)
        run_clone(job);
    if (clone > 0)
        job->clone = (pid_t)clone;
    else
        job->error = snapshot_write(job->fd, job->header, job->with_values);
}

static void wait_for_clone(void *data)
{
    struct snapshot_job *job = data;
    int status;

    while (waitpid(job->clone, &status, __WCLONE) < 0) {
        if (errno != EINTR) {
            job->error = errno;
            return;
        }
    }
    job->error = WIFEXITED(status) ? WEXITSTATUS(status) : ECANCELED;
}

int snapshot_take(int fd, enum snapshot_cause cause, bool with_values)
{
    struct snapshot_job job = { .fd = fd,
                                .header = { .pid = getpid(), .cause = cause },
                                .with_values = with_values,
                                .may_clone = has_room_for_clone() };

    snapshot_read_name("/proc/self/comm", job.header.program, sizeof job.header.program);
    heap_lock();
    pause_run(SUSPEND_SNAPSHOT, capture, &job);
    heap_unlock();
    if (job.clone)
        thread_safely(wait_for_clone, &job);
    return job.error;
}

static int snapshot_to_path(const char *call, const char *path, bool with_values)
{
    if (!heap.base)
        FATAL("%s was called before gcs_init", call);
    DEFER_CANCELLATION();
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -1;

    int error = snapshot_take(fd, SNAPSHOT_BY_PROGRAM, with_values);
    if (close(fd) != 0 && !error)
        error = errno;
    if (!error)
        return 0;
    unlink(path);
    errno = error;
    return -1;
}

int gcs_snapshot(const char *path)
{
    return snapshot_to_path(__func__, path, false);
}

int gcs_snapshot_with_values(const char *path)
{
    return snapshot_to_path(__func__, path, true);
}
