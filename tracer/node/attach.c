#include "tracer/node/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/nsfs.h>

#include "tracer/node/inspector.h"
#include "tracer/node/message.h"
#include "tracer/node/port.h"
#include "tracer/node/signal_use.h"
#include "tracer/process_watch.h"
#include "tracer/procfs.h"

#define SECOND_US INT64_C(1000000)
#define OPEN_IT_YOURSELF "If its inspector is open, as with --inspect, gcscope needs no signal"

enum { DEFAULT_PORT = 9229, PATIENCE_S = 15, GCSCOPE_FD = 3, LONGEST_PROBLEM = 1024 };

struct attachment {
    pid_t pid;
    struct process_watch *watch;
    char **arguments, **environment;
    GHashTable *tried;  /* the inodes of listeners that are no inspector */
    bool has_opened;    /* the inspector is open because of our signal */
    bool is_on_network; /* and it listens beyond loopback */
};

/* ---- The options that Node was started with ---- */

/* The first group of the pattern's last match in the options, or NULL. The command line holds over
 * NODE_OPTIONS. A program that sets process.title has overwritten its command line. */
static char *find_option(char **arguments, char **environment, const char *pattern)
{
    const char *variable = environment ? g_environ_getenv(environment, "NODE_OPTIONS") : NULL;
    g_autofree char *line = arguments ? g_strjoinv(" ", arguments) : NULL;
    g_autofree char *options =
        g_strdup_printf(" %s %s ", variable ? variable : "", line ? line : "");
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    char *found = NULL;

    for (g_regex_match(regex, options, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_free(found);
        found = g_match_info_fetch(match, 1);
    }
    return found;
}

bool node_has_permission_model(char **arguments, char **environment)
{
    g_autofree char *option =
        find_option(arguments, environment, " (--(experimental-)?permission) ");
    return option;
}

#define ADDRESS_OPTION " --(?:(?:inspect|debug)[-_]port[= ]|inspect(?:[-_]brk|[-_]wait)?=)"

static int expected_port(const struct attachment *target)
{
    g_autofree char *port =
        find_option(target->arguments, target->environment, ADDRESS_OPTION "(?:\\S*:)?(\\d+)(?= )");
    return port ? (int)g_ascii_strtoll(port, NULL, 10) : DEFAULT_PORT;
}

static bool check_options(const struct attachment *target, GError **error)
{
    g_autofree char *host = find_option(target->arguments, target->environment,
                                        ADDRESS_OPTION "(?!\\d+ )(\\[\\S*\\]|[^\\s:]+)");
    g_autofree char *places = find_option(target->arguments, target->environment,
                                          " --inspect[-_]publish[-_]uid[= ](\\S+)");

    if (host &&
        !g_regex_match_simple("^(localhost|127\\.[\\d.]+|\\[::1\\])$", host, G_REGEX_RAW, 0))
        return TRACER_FAIL(error,
                           "its inspector is set to listen on %s, where others could reach it, so "
                           "gcscope will not open it",
                           host);
    if (places && !strstr(places, "http"))
        return TRACER_FAIL(error, "its --inspect-publish-uid hides the inspector from gcscope");
    return true;
}

/* ---- Reaching the inspector ---- */

static bool check_signal(pid_t pid, GError **error)
{
    switch (node_signal_use(pid)) {
    case SIGNAL_OPENS_INSPECTOR:
        return true;
    case SIGNAL_UNHANDLED:
        return TRACER_FAIL(error, "it does not open its inspector on SIGUSR1, so gcscope has not "
                                  "sent that signal. " OPEN_IT_YOURSELF);
    case SIGNAL_IS_PROGRAMS:
        return TRACER_FAIL(error,
                           "the program has a handler of its own for SIGUSR1, so gcscope has "
                           "not sent that signal. " OPEN_IT_YOURSELF);
    default:
        return g_strcmp0(g_getenv(NODE_SIGNAL_VARIABLE), "inspector") == 0 ||
               TRACER_FAIL(error,
                           "gcscope cannot read its memory, as under kernel.yama.ptrace_scope, to "
                           "see whether the program uses SIGUSR1 itself. If it does not, set "
                           "" NODE_SIGNAL_VARIABLE "=inspector; or else use sudo");
    }
}

/* A user who owns a container may enter its network only from within its user namespace. */
static bool enter_network(pid_t pid, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/ns/net", pid);
    int network = open(path, O_RDONLY | O_CLOEXEC);
    struct stat its, ours;

    if (network < 0 || fstat(network, &its) != 0 || stat("/proc/self/ns/net", &ours) != 0)
        return TRACER_FAIL(error, "cannot see its network: %s", g_strerror(errno));
    if (its.st_ino == ours.st_ino || setns(network, CLONE_NEWNET) == 0 ||
        (setns(ioctl(network, NS_GET_USERNS), CLONE_NEWUSER) == 0 &&
         setns(network, CLONE_NEWNET) == 0))
        return true;
    return TRACER_FAIL(error,
                       "it has a network of its own, which this user may not enter; use sudo, "
                       "or run gcscope inside the container");
}

static bool holds_listener(const GArray *listeners, uint64_t inode)
{
    for (guint i = 0; listeners && i < listeners->len; i++) {
        if (g_array_index(listeners, struct listener, i).inode == inode)
            return true;
    }
    return false;
}

/* Asks each listener that could be the inspector, once. The program's servers are left alone. */
static int find_session(struct attachment *target, const GArray *before_signal, bool *is_port_taken)
{
    g_autoptr(GArray) listeners = listeners_seen_by(target->pid);
    int port = expected_port(target);

    *is_port_taken = false;
    for (guint i = 0; i < listeners->len; i++) {
        const struct listener *listener = &g_array_index(listeners, struct listener, i);
        bool is_new = before_signal && !holds_listener(before_signal, listener->inode);
        *is_port_taken |= listener->port == port && (listener->family == AF_INET ||
                                                     IN6_IS_ADDR_UNSPECIFIED(&listener->address));
        if (!(listener->is_on_side_loop ||
              (is_new && listener->is_own && listener->port == port)) ||
            !g_hash_table_add(target->tried, GSIZE_TO_POINTER(listener->inode)))
            continue;
        int session = inspector_connect(listener, target->pid);
        if (session >= 0) {
            target->has_opened = is_new;
            target->is_on_network = is_new && !listener_is_loopback(listener);
            return session;
        }
    }
    return -1;
}

static bool has_gcscope_gone(void)
{
    return poll(&(struct pollfd){ .fd = GCSCOPE_FD }, 1, 0) != 0;
}

/* Only the main thread takes the signal. A read that it is waiting in would fail with EINTR, and
 * fs.readSync would throw. libuv and the C library repeat the waits that are let through here. */
static void await_harmless_moment(const struct attachment *target)
{
    for (; !has_gcscope_gone(); g_usleep(SECOND_US / 100)) {
        g_autofree char *place = procfs_read(target->pid, "wchan");
        if (!place || g_str_equal(place, "0") || strstr(place, "poll") || strstr(place, "futex"))
            return;
    }
}

/* A main thread that is blocked in a call, as in execSync, opens the inspector only afterwards.
 * This waits for as long as that may still happen. A main thread that has been back in its event
 * loop has tried, and failed. */
static int await_inspector(struct attachment *target, const GArray *before_signal, GError **error)
{
    int idle_looks = 0;

    for (int64_t wait_us = 1000; !process_watch_has_exited(target->watch) && idle_looks < 20;
         wait_us = MIN(2 * wait_us, SECOND_US / 10)) {
        bool is_port_taken;
        g_usleep(wait_us);
        int session = find_session(target, before_signal, &is_port_taken);
        if (session >= 0)
            return session;
        g_autofree char *place = procfs_read(target->pid, "wchan");
        g_autofree char *children = g_strdup_printf("task/%d/children", target->pid);
        g_autofree char *running = procfs_read(target->pid, children);
        /* execSync waits for its child in an event loop of its own. */
        bool is_idle = place && strstr(place, "poll") && running && !*running;
        idle_looks = is_idle ? idle_looks + 1 : 0;
    }
    TRACER_FAIL(error, idle_looks ? "its inspector did not open; its standard error may say why"
                                  : "it has ended");
    return -1;
}

static int open_session(struct attachment *target, GError **error)
{
    bool is_port_taken;
    int session = find_session(target, NULL, &is_port_taken);

    /* Another gcscope has the port for only a moment. */
    for (int tries = 0; session < 0 && is_port_taken && tries < 10; tries++) {
        g_usleep(SECOND_US / 20);
        session = find_session(target, NULL, &is_port_taken);
    }
    if (session >= 0)
        return session;
    if (is_port_taken) {
        TRACER_FAIL(error,
                    "its inspector would listen on port %d, which is taken. Free that port, or "
                    "start Node with --inspect-port=0",
                    expected_port(target));
        return -1;
    }
    g_autoptr(GArray) before_signal = listeners_seen_by(target->pid);
    if (!check_options(target, error) || !check_signal(target->pid, error))
        return -1;
    await_harmless_moment(target);
    if (has_gcscope_gone() || process_watch_has_exited(target->watch) ||
        kill(target->pid, SIGUSR1) != 0) {
        TRACER_FAIL(error, "it has ended, or this user may not send it a signal");
        return -1;
    }
    return await_inspector(target, before_signal, error);
}

/* Anyone in that network can call an abstract socket, so the caller's pid is checked. */
static int accept_agent(int listener, pid_t pid, GError **error)
{
    for (int agent; (agent = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; close(agent)) {
        struct ucred peer;
        if (getsockopt(agent, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) == 0 &&
            peer.pid == pid)
            return agent;
    }
    TRACER_FAIL(error, "gcscope's agent did not start in it");
    return -1;
}

static int load_agent(struct attachment *target, const struct node_request *request, GError **error)
{
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *name = g_strconcat("@gcscope-", id, NULL);
    g_autofree char *expression = node_attach_expression(request, name);

    if (node_has_permission_model(target->arguments, target->environment)) {
        TRACER_FAIL(error, "it runs under Node's permission model, which keeps gcscope out");
        return -1;
    }
    int listener = enter_network(target->pid, error) ? node_listen(name, error) : -1;
    int session = listener >= 0 ? open_session(target, error) : -1;
    if (session < 0)
        return -1;
    bool is_loaded =
        target->is_on_network
            ? TRACER_FAIL(error, "its inspector opened where others could reach it, so "
                                 "gcscope has closed it again at once")
            : !has_gcscope_gone() && inspector_evaluate(session, expression, error);
    /* This is what inspector.close() calls. It ends the session, so there is no answer. */
    if (target->has_opened)
        inspector_evaluate(session, "process._debugEnd()", NULL);
    close(session);
    return is_loaded ? accept_agent(listener, target->pid, error) : -1;
}

/* ---- The process that does it ---- */

/* It keeps none of gcscope's files, and no signal that is meant for gcscope ends it. Its one
 * message has the agent's socket, or else the problem. */
static G_NORETURN void run_helper(int gcscope, pid_t pid, const struct node_request *request)
{
    g_autoptr(GError) failure = NULL;
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    if (setsid() < 0 || fork() != 0)
        _exit(0);
    dup2(gcscope, GCSCOPE_FD);
    closefrom(GCSCOPE_FD + 1);
    int nowhere = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < GCSCOPE_FD; fd++)
        dup2(nowhere, fd);

    struct attachment target = { .pid = pid,
                                 .watch = process_watch_new(pid),
                                 .arguments = procfs_read_list(pid, "cmdline"),
                                 .environment = procfs_read_list(pid, "environ"),
                                 .tried = g_hash_table_new(NULL, NULL) };
    int agent = load_agent(&target, request, &failure);
    const char *problem = failure ? failure->message : "";
    message_send(GCSCOPE_FD, problem, strlen(problem) + 1, agent);
    _exit(0);
}

static int await_helper(int helper, bool (*gives_up)(void), GError **error)
{
    int64_t deadline_us = g_get_monotonic_time() + PATIENCE_S * SECOND_US;
    char problem[LONGEST_PROBLEM] = "";
    int agent;

    while (poll(&(struct pollfd){ .fd = helper, .events = POLLIN }, 1, 50) <= 0) {
        if (gives_up() || g_get_monotonic_time() > deadline_us) {
            TRACER_FAIL(error, "%s. If its inspector opens later, it is closed again",
                        gives_up()
                            ? "interrupted"
                            : "its main thread does not answer, and may be blocked in a call");
            return -1;
        }
    }
    message_receive(helper, problem, sizeof problem - 1, &agent);
    if (agent < 0)
        TRACER_FAIL(error, "%s", *problem ? problem : "gcscope's helper failed");
    return agent;
}

int node_attach(pid_t pid, const struct node_request *request, bool (*gives_up)(void),
                GError **error)
{
    g_autofree char *stat = procfs_read(pid, "stat");
    const char *state = procfs_stat_field(stat, STAT_STATE);
    int ends[2];

    if (state && g_ascii_tolower(*state) == 't') {
        TRACER_FAIL(error, "it is stopped");
        return -1;
    }
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        TRACER_FAIL(error, "cannot make a socket: %s", g_strerror(errno));
        return -1;
    }
    pid_t child = fork();
    if (child == 0)
        run_helper(ends[1], pid, request);
    close(ends[1]);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    int agent = await_helper(ends[0], gives_up, error);
    close(ends[0]);
    return agent;
}
