/* gcscope's end of the connection to an attendant. */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracer/jvm/attendant.h"
#include "tracer/privileges.h"

enum { LONGEST_MESSAGE = 16 << 10, DISMISSAL_MS = 2000 };

/* In a session of its own, it gets none of the terminal's signals. */
static void set_apart(void *context G_GNUC_UNUSED)
{
    setsid();
    privileges_return_to_root();
}

struct jvm_attendant *jvm_attendant_start(const struct jvm_target *target, unsigned wishes,
                                          GError **error)
{
    g_autofree char *request =
        g_strdup_printf("%d:%" G_GINT64_FORMAT ":%u", target->pid, target->start_ticks, wishes);
    char *command[] = { "/proc/self/exe", "gcscope", JVM_ATTENDANT_OPTION, request, NULL };
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_FILE_AND_ARGV_ZERO |
                        G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        TRACER_FAIL(error, "cannot make a socket: %s", g_strerror(errno));
        return NULL;
    }
    struct jvm_attendant attendant = { .socket = ends[0] };
    bool ok = g_spawn_async_with_fds("/", command, NULL, flags, set_apart, NULL, &attendant.pid,
                                     ends[1], -1, -1, error);
    close(ends[1]);
    if (!ok)
        close(ends[0]);
    return ok ? g_memdup2(&attendant, sizeof attendant) : NULL;
}

void jvm_attendant_ask(struct jvm_attendant *attendant, enum jvm_ask ask)
{
    send(attendant->socket, &(char){ (char)ask }, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

enum jvm_news jvm_attendant_hear(struct jvm_attendant *attendant, int wait_ms, char **text)
{
    char message[LONGEST_MESSAGE];

    if (poll(&(struct pollfd){ attendant->socket, POLLIN, 0 }, 1, wait_ms) <= 0)
        return JVM_NO_NEWS;
    ssize_t size = recv(attendant->socket, message, sizeof message, MSG_DONTWAIT);
    *text = g_strndup(message + 1, MAX(size, 1) - 1);
    return size > 0 ? (enum jvm_news)message[0] : JVM_NEWS_GONE;
}

void jvm_attendant_dismiss(struct jvm_attendant *attendant)
{
    close(attendant->socket);
    for (int ms = 0; ms < DISMISSAL_MS && waitpid(attendant->pid, NULL, WNOHANG) == 0; ms++)
        g_usleep(1000);
    g_free(attendant);
}
