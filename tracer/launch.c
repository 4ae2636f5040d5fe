#include "tracer/launch.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

char *launch_find(const char *command, GError **error)
{
    char *path = g_find_program_in_path(command);
    if (path)
        return path;
    if (!g_file_test(command, G_FILE_TEST_EXISTS))
        TRACER_FAIL(error, "cannot run %s: there is no such program", command);
    else if (strchr(command, '/'))
        TRACER_FAIL(error, "cannot run %s: it is not an executable file", command);
    else
        TRACER_FAIL(error, "cannot run %s: it is not on the PATH; try ./%s", command, command);
    return NULL;
}

/* The gate closes on exec, which tells the parent that all went well. */
static void run_child(int gate, const char *path, char **arguments, char **environment)
{
    char word;
    if (read(gate, &word, 1) == 1) {
        execvpe(path, arguments, environment);
        int failure = errno;
        send(gate, &failure, sizeof failure, MSG_NOSIGNAL);
    }
    _exit(127);
}

bool launch_begin(struct launch *launch, const char *path, char **arguments, char **environment,
                  GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return TRACER_FAIL(error, "cannot run %s: %s", arguments[0], g_strerror(errno));

    *launch = (struct launch){ .pid = fork(), .gate = ends[0], .command = arguments[0] };
    if (launch->pid == 0) {
        close(ends[0]);
        run_child(ends[1], path, arguments, environment);
    }
    int failure = errno;
    close(ends[1]);
    if (launch->pid > 0)
        return true;
    close(ends[0]);
    return TRACER_FAIL(error, "cannot run %s: %s", arguments[0], g_strerror(failure));
}

bool launch_release(struct launch *launch, GError **error)
{
    int failure = 0;

    send(launch->gate, "", 1, MSG_NOSIGNAL);
    if (TEMP_FAILURE_RETRY(read(launch->gate, &failure, sizeof failure)) <= 0) {
        close(launch->gate);
        return true;
    }
    launch_cancel(launch);
    return TRACER_FAIL(error, "cannot run %s: %s", launch->command, g_strerror(failure));
}

void launch_cancel(struct launch *launch)
{
    close(launch->gate);
    TEMP_FAILURE_RETRY(waitpid(launch->pid, NULL, 0));
    launch->pid = 0;
}
