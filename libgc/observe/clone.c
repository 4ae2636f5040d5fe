#include "libgc/observe/clone.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libgc/observe/trace.h"
#include "libgc/os/memory_load.h"
#include "libgc/os/os.h"

bool clone_has_room(void)
{
    struct memory_usage load = memory_load_read("");
    size_t resident = memory_resident_bytes();
    return resident > 0 &&
           excess(load.limit_bytes, load.used_bytes) > resident + resident / 4 + 8 * MB;
}

pid_t clone_start(int fd, const sigset_t *blocked)
{
    pid_t clone = (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, NULL);
    if (clone != 0)
        return clone;

    pthread_sigmask(SIG_SETMASK, blocked, NULL);
    /* Copies of the program's pipes and sockets would keep them open. */
    if (fd > 0)
        close_range(0, fd - 1, 0);
    close_range(fd + 1, ~0u, 0);
    prctl(PR_SET_NAME, TRACE_THREAD_PREFIX "snapshot");
    return 0;
}

void clone_exit(int error)
{
    for (;;)
        syscall(SYS_exit_group, error);
}

int clone_wait(pid_t clone)
{
    int status;

    while (waitpid(clone, &status, __WCLONE) < 0) {
        if (errno != EINTR)
            return errno;
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : ECANCELED;
}
