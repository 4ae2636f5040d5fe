#include "tracer/jvm/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tracer/jvm/readiness.h"

enum { MOST_ANSWER_BYTES = 1 << 20, LOOK_US = 1000, SLOW_LOOK_US = 50000, QUICK_LOOKS = 1000 };
/* A JVM that has been told to leave signals alone opens its socket as its start ends. */
enum { LOOKS_AT_CLOSED_JVM = 20 };

char *jvm_socket_name(const struct jvm_target *target)
{
    return g_strdup_printf(".java_pid%" G_GINT64_FORMAT, target->own_pid);
}

/* Pids repeat, over time and between containers, so the kernel is asked who listens. */
static int connect_to(const struct jvm_target *target)
{
    g_autofree char *name = jvm_socket_name(target);
    g_autofree char *path = g_strconcat("/tmp/", name, NULL);
    int file = jvm_target_open_path(target, path, O_PATH | O_NOFOLLOW);
    if (file < 0)
        return -1;

    struct sockaddr_un address = { .sun_family = AF_UNIX };
    struct ucred peer = { 0 };
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", file);
    if (connect(connection, (struct sockaddr *)&address, sizeof address) == 0)
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer });
    close(file);
    if (peer.pid == target->pid && !process_watch_has_exited(target->watch))
        return connection;
    close(connection);
    return -1;
}

/* An answer is a status on a line of its own, and then text. The JVM reads a request as the
 * protocol's version, the operation and three arguments, each of which ends with a NUL. */
static char *converse(int connection, const char *operation, const char *first, const char *second,
                      GError **error)
{
    const char *parts[] = { "1", operation, first ? first : "", second ? second : "", "" };
    g_autoptr(GString) text = g_string_new(NULL);
    char block[4096];

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        g_string_append_len(text, parts[i], (gssize)strlen(parts[i]) + 1);
    send(connection, text->str, text->len, MSG_NOSIGNAL);
    g_string_truncate(text, 0);
    for (ssize_t size; (size = read(connection, block, sizeof block)) > 0;)
        g_string_append_len(text, block, text->len < MOST_ANSWER_BYTES ? size : 0);
    close(connection);

    char *answer = strchr(text->str, '\n');
    if (answer && g_str_has_prefix(text->str, "0\n"))
        return g_strdup(answer + 1);
    if (answer)
        TRACER_FAIL(error, "%.*s", (int)strcspn(answer + 1, "\n"), answer + 1);
    else
        TRACER_FAIL(error, "it ended before it had answered");
    return NULL;
}

char *jvm_request(const struct jvm_target *target, const char *operation, const char *first,
                  const char *second, GError **error)
{
    int connection = connect_to(target);

    if (connection >= 0)
        return converse(connection, operation, first, second, error);
    TRACER_FAIL(error, process_watch_has_memory(target->watch)
                           ? "its attach socket has been removed from /tmp"
                           : "it has ended");
    return NULL;
}

char *jvm_command(const struct jvm_target *target, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return jvm_request(target, "jcmd", command, NULL, error);
}

static bool answers(const struct jvm_target *target)
{
    g_autofree char *answer = jvm_command(target, NULL, "VM.uptime");
    return answer;
}

static void rest(unsigned look)
{
    g_usleep(look < QUICK_LOOKS ? LOOK_US : SLOW_LOOK_US);
}

/* The JVM looks for the trigger in its working folder, and then in /tmp. If the file had gone by
 * then, it would print a thread dump, so the file stays until the socket is there, however long
 * the JVM takes. It would also print one if another tool had just had the socket opened. */
static bool ask_for_socket(const struct jvm_target *target, bool *has_asked, GError **error)
{
    if (answers(target))
        return true;
    if (!(*has_asked = process_watch_signal(target->watch, SIGQUIT)))
        return TRACER_FAIL(error, "it cannot be sent a signal: %s", g_strerror(errno));
    for (unsigned look = 0; !answers(target); rest(look++))
        if (process_watch_has_exited(target->watch))
            return TRACER_FAIL(error, "it has ended");
    return true;
}

/* Fails with EEXIST while another tool is asking for the socket. A trigger that has been there for
 * long was left behind, and is replaced. */
static bool make_trigger(const struct jvm_target *target, int temporary, const char *trigger,
                         bool is_stale)
{
    g_autofree char *in_cwd = g_strdup_printf("/proc/%d/cwd/%s", target->pid, trigger);

    if (is_stale) {
        unlinkat(temporary, trigger, 0);
    } else if (access(in_cwd, F_OK) == 0) {
        errno = EEXIST;
        return false;
    }
    int file = openat(temporary, trigger, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return file >= 0 && close(file) == 0;
}

bool jvm_attach(const struct jvm_target *target, int temporary, bool (*gives_up)(void),
                bool *has_asked, GError **error)
{
    g_autofree char *trigger = g_strdup_printf(".attach_pid%" G_GINT64_FORMAT, target->own_pid);
    g_autoptr(JvmCounters) counters = jvm_target_counters(target);
    unsigned closed_looks = 0, patient_looks = 0;

    for (unsigned look = 0;; rest(look++)) {
        g_autoptr(GError) why = NULL;
        enum jvm_readiness readiness = jvm_readiness(target, counters, &why);
        if (process_watch_has_exited(target->watch))
            return TRACER_FAIL(error, "it has ended");
        if (gives_up())
            return TRACER_FAIL(error, "it was still starting");
        if (readiness == JVM_STOPPED)
            return TRACER_FAIL(error, "it is stopped");
        if (readiness != JVM_STARTING && answers(target))
            return true;
        if (readiness == JVM_CLOSED && ++closed_looks > LOOKS_AT_CLOSED_JVM)
            return TRACER_FAIL(error, "%s", why->message);
        if (readiness != JVM_READY)
            continue;

        bool is_stale = ++patient_looks > QUICK_LOOKS;
        if (make_trigger(target, temporary, trigger, is_stale)) {
            bool ok = ask_for_socket(target, has_asked, error);
            unlinkat(temporary, trigger, 0);
            return ok;
        }
        if (errno != EEXIST || is_stale)
            return TRACER_FAIL(error, "cannot make /tmp/%s: %s", trigger, g_strerror(errno));
    }
}
