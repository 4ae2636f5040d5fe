#include "tracer/dotnet/port.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracer/dotnet/greeting.h"
#include "tracer/dotnet/locate.h"
#include "tracer/procfs.h"

#define PORTS_VARIABLE "DOTNET_DiagnosticPorts"
#define FOLDER_NAME "/gcscope-XXXXXX"
#define SOCKET_NAME "/dotnet"

enum { KEEPER_ROUND_MS = 500, EXEC_US = 1000 };

struct dotnet_port {
    char *folder;
    struct sockaddr_un address;
    int listener;
    GPtrArray *runtimes;
    guint announced;
    int64_t opened_ticks; /* no process that is older can have the variable */
    pid_t keeper;
    int keeper_pipe; /* never written: the keeper waits for it to close */
};

void dotnet_port_accept(struct dotnet_port *port, int wait_ms)
{
    poll(&(struct pollfd){ port->listener, POLLIN, 0 }, 1, wait_ms);
    for (int connection;
         (connection = accept4(port->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;)
        greeting_take(port->runtimes, port, connection);
    greeting_drop_closed(port->runtimes);
}

struct dotnet_runtime *dotnet_port_next_arrival(struct dotnet_port *port)
{
    return port->announced < port->runtimes->len ? port->runtimes->pdata[port->announced++] : NULL;
}

void dotnet_resume(struct dotnet_runtime *runtime)
{
    int connection = dotnet_send(runtime, DOTNET_RESUME, NULL, NULL);
    if (connection < 0)
        return;
    dotnet_await_reply(runtime, connection, DOTNET_PATIENCE_MS, &(uint64_t){ 0 }, NULL);
    close(connection);
}

static bool some_process_names(const struct dotnet_port *port)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);

    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        if (pid <= 0 || procfs_start_ticks(pid) < port->opened_ticks)
            continue;
        g_auto(GStrv) environment = procfs_read_list(pid, "environ");
        const char *ports = environment ? g_environ_getenv(environment, PORTS_VARIABLE) : NULL;
        if (ports && strstr(ports, port->address.sun_path))
            return true;
    }
    return false;
}

/* A process shows no environment for a moment during exec, so one look is not enough. */
static bool is_still_named(const struct dotnet_port *port)
{
    if (some_process_names(port))
        return true;
    g_usleep(EXEC_US);
    return some_process_names(port);
}

static void remove_files(const struct dotnet_port *port)
{
    unlink(port->address.sun_path);
    rmdir(port->folder);
}

/* It holds on to none of the recorder's files, terminal or working folder. */
static G_NORETURN void keep(struct dotnet_port *port, int recorder_pipe)
{
    enum { PIPE_FD, LISTENER_FD, FIRST_OTHER_FD };
    int listener = fcntl(port->listener, F_DUPFD, FIRST_OTHER_FD);

    setsid();
    dup2(recorder_pipe, PIPE_FD);
    port->listener = dup2(listener, LISTENER_FD);
    closefrom(FIRST_OTHER_FD);
    bool waited = chdir("/") == 0 && read(PIPE_FD, &(char){ 0 }, 1) == 0;

    while (waited && is_still_named(port)) {
        dotnet_port_accept(port, KEEPER_ROUND_MS);
        for (struct dotnet_runtime *runtime; (runtime = dotnet_port_next_arrival(port));)
            dotnet_resume(runtime);
    }
    remove_files(port);
    _exit(0);
}

/* Anyone may connect, because a command that changes its user would otherwise never start. */
static bool listen_in(struct dotnet_port *port, const char *parent)
{
    const char *path = port->address.sun_path;

    g_free(port->folder);
    port->folder = g_strconcat(parent, FOLDER_NAME, NULL);
    if (*parent != '/' || strpbrk(parent, ",;") ||
        strlen(port->folder) + sizeof SOCKET_NAME > sizeof port->address.sun_path ||
        !g_mkdtemp(port->folder))
        return false;
    g_snprintf(port->address.sun_path, sizeof port->address.sun_path, "%s" SOCKET_NAME,
               port->folder);
    return bind(port->listener, (struct sockaddr *)&port->address, sizeof port->address) == 0 &&
           listen(port->listener, SOMAXCONN) == 0 && chmod(path, 0666) == 0 &&
           chmod(port->folder, 0711) == 0;
}

static bool start_keeper(struct dotnet_port *port)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    port->keeper = fork();
    if (port->keeper == 0)
        keep(port, ends[0]);
    close(ends[0]);
    port->keeper_pipe = ends[1];
    return port->keeper > 0;
}

struct dotnet_port *dotnet_port_open(char ***environment, GError **error)
{
    struct dotnet_port *port = g_new(struct dotnet_port, 1);
    *port = (struct dotnet_port){
        .address.sun_family = AF_UNIX,
        .listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
        .runtimes = greeting_new_runtimes(),
        .opened_ticks = procfs_start_ticks(getpid()),
        .keeper_pipe = -1,
    };
    if (!(listen_in(port, g_get_tmp_dir()) || listen_in(port, "/tmp")) || !start_keeper(port)) {
        TRACER_FAIL(error, "cannot open a socket for .NET programs in %s: %s", g_get_tmp_dir(),
                    g_strerror(errno));
        dotnet_port_close(port);
        return NULL;
    }
    const char *others = g_environ_getenv(*environment, PORTS_VARIABLE);
    g_autofree char *ports = g_strconcat(others ? others : "", others ? ";" : "",
                                         port->address.sun_path, ",connect,suspend", NULL);
    *environment = g_environ_setenv(*environment, PORTS_VARIABLE, ports, true);
    return port;
}

void dotnet_port_close(struct dotnet_port *port)
{
    bool has_keeper = port->keeper > 0;

    if (!has_keeper || !is_still_named(port)) {
        if (has_keeper && kill(port->keeper, SIGKILL) == 0)
            waitpid(port->keeper, NULL, 0);
        remove_files(port);
    }
    g_ptr_array_unref(port->runtimes);
    close(port->keeper_pipe);
    close(port->listener);
    g_free(port->folder);
    g_free(port);
}
