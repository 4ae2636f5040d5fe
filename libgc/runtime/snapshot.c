#include "libgc/runtime/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "libgc/collect/collection.h"
#include "libgc/collect/workers.h"
#include "libgc/observe/clone.h"
#include "libgc/roots/pause.h"
#include "libgc/runtime/snapshot_file.h"

struct snapshot_job {
    int fd;
    struct snapshot_header header;
    bool with_values, may_clone;
    pid_t clone; /* or 0 */
    int error;
};

static void capture(void *data)
{
    struct snapshot_job *job = data;
    struct timespec now;
    sigset_t all;

    clock_gettime(CLOCK_REALTIME, &now);
    job->header.unix_ns = now.tv_sec * NS_PER_SECOND + now.tv_nsec;
    job->header.monotonic_ns = heap.clock_ns;
    job->header.heap_base = heap.base;
    job->header.collections = collection_totals.started;

    sigfillset(&all);
    pid_t clone = job->may_clone ? clone_start(job->fd, &all) : -1;
    if (clone == 0) {
        workers_forget();
        clone_exit(snapshot_write(job->fd, job->header, job->with_values));
    }
    if (clone > 0)
        job->clone = clone;
    else
        job->error = snapshot_write(job->fd, job->header, job->with_values);
}

static void wait_for_clone(void *data)
{
    struct snapshot_job *job = data;
    job->error = clone_wait(job->clone);
}

int snapshot_take(int fd, enum snapshot_cause cause, bool with_values)
{
    struct snapshot_job job = { .fd = fd,
                                .header = { .pid = getpid(), .cause = cause },
                                .with_values = with_values,
                                .may_clone = clone_has_room() };

    os_thread_name(getpid(), getpid(), job.header.program, sizeof job.header.program);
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
