#include "tracer/dotnet/locate.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tracer/procfs.h"

#define START_UP_NS INT64_C(1000000000)

struct port_search {
    pid_t pid;
    char *prefix;   /* of the sockets that bear its pid */
    char *own_name; /* the one that also bears its start time */
    char *stale;    /* one that nobody listens on */
    bool stale_is_own, denied;
};

bool dotnet_is_loaded(pid_t pid)
{
    g_autofree char *maps = procfs_read(pid, "maps");
    return maps && strstr(maps, "/libcoreclr.so");
}

const char *dotnet_disabling_variable(char **environment)
{
    static const char *const names[] = { "DOTNET_EnableDiagnostics", "COMPlus_EnableDiagnostics",
                                         "DOTNET_EnableDiagnostics_IPC",
                                         "COMPlus_EnableDiagnostics_IPC" };

    for (size_t i = 0; environment && i < G_N_ELEMENTS(names); i++)
        if (g_strcmp0(g_environ_getenv(environment, names[i]), "0") == 0)
            return names[i];
    return NULL;
}

/* Links such as /var/tmp -> /tmp must resolve within the process's root, and not ours. */
static int open_as_process(pid_t pid, const char *folder)
{
    g_autofree char *start = g_strdup_printf("/proc/%d/%s", pid, *folder == '/' ? "root" : "cwd");
    g_autofree char *whole = g_build_filename(start, folder, NULL);
    int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
    int root = *folder == '/' ? open(start, O_PATH | O_CLOEXEC) : -1;
    int fd = root < 0 ? -1 : procfs_open_in_root(root, folder, flags);

    if (root >= 0)
        close(root);
    return fd >= 0 ? fd : open(whole, flags);
}

/* Pids repeat, over time and between containers, so the kernel is asked who listens. */
static bool is_served_by_process(struct port_search *search, int socket_file, const char *name)
{
    int connection = dotnet_connect_to(socket_file);
    bool is_own = g_str_equal(name, search->own_name);
    struct ucred peer = { 0 };

    if (connection >= 0) {
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer });
        close(connection);
    } else if (errno == EACCES) {
        search->denied |= is_own;
    } else if (!search->stale_is_own) {
        g_free(search->stale);
        search->stale = g_strdup(name);
        search->stale_is_own = is_own;
    }
    return peer.pid == search->pid;
}

/* Takes over `folder`. Returns an O_PATH descriptor, or -1. */
static int search_folder(struct port_search *search, int folder)
{
    DIR *entries = folder < 0 ? NULL : fdopendir(folder);
    int found = -1;

    for (struct dirent *entry; entries && found < 0 && (entry = readdir(entries));) {
        if (!g_str_has_prefix(entry->d_name, search->prefix))
            continue;
        found = openat(folder, entry->d_name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        if (found >= 0 && !is_served_by_process(search, found, entry->d_name)) {
            close(found);
            found = -1;
        }
    }
    if (entries)
        closedir(entries);
    return found;
}

static void explain(const struct port_search *search, char **environment, const char *folder,
                    GError **error)
{
    const char *variable = dotnet_disabling_variable(environment);
    pid_t pid = search->pid;

    if (search->denied)
        TRACER_FAIL(error, "process %d belongs to another user; run gcscope as that user, or root",
                    pid);
    else if ((!search->stale_is_own && !dotnet_is_loaded(pid)) ||
             (!variable && procfs_age_ns(pid) < START_UP_NS))
        return;
    else if (variable)
        TRACER_FAIL(error, "process %d has .NET's diagnostics disabled: restart it without %s=0",
                    pid, variable);
    else if (search->stale)
        TRACER_FAIL(error,
                    "the diagnostics socket of process %d is stale: it does not listen on %s in %s",
                    pid, search->stale, folder);
    else
        TRACER_FAIL(error,
                    "process %d runs .NET but has no diagnostics socket in %s: it was removed or "
                    "could not be made, or runtimeconfig.json disables diagnostics",
                    pid, folder);
}

struct dotnet_runtime *dotnet_locate(pid_t pid, GError **error)
{
    g_auto(GStrv) environment = procfs_read_list(pid, "environ");
    const char *variable = environment ? g_environ_getenv(environment, "TMPDIR") : NULL;
    const char *folder = variable && *variable ? variable : "/tmp";
    g_autofree char *prefix =
        g_strdup_printf("dotnet-diagnostic-%" G_GINT64_FORMAT "-", procfs_own_pid(pid));
    g_autofree char *own_name =
        g_strdup_printf("%s%" G_GINT64_FORMAT "-socket", prefix, procfs_start_ticks(pid));
    struct port_search search = { .pid = pid, .prefix = prefix, .own_name = own_name };

    /* A process with capabilities of its own is closed to /proc, while its socket is not. */
    int found = search_folder(&search, environment ? open_as_process(pid, folder)
                                                   : open(folder, O_DIRECTORY | O_CLOEXEC));
    if (found < 0)
        explain(&search, environment, folder, error);
    g_free(search.stale);
    struct dotnet_runtime runtime = { .pid = pid, .socket_file = found, .connection = -1 };
    return found < 0 ? NULL : g_memdup2(&runtime, sizeof runtime);
}

void dotnet_runtime_free(struct dotnet_runtime *runtime)
{
    close(runtime->socket_file);
    g_free(runtime);
}

static const char *setting_in(char **environment, const char *name)
{
    g_autofree char *current = g_strconcat("DOTNET_", name, NULL);
    g_autofree char *former = g_strconcat("COMPlus_", name, NULL);
    const char *value = g_environ_getenv(environment, current);

    return value ? value : g_environ_getenv(environment, former);
}

/* The number is hexadecimal, with or without 0x. Limits for each kind of object override it. */
int64_t dotnet_heap_limit_in(char **environment)
{
    const char *text = setting_in(environment, "GCHeapHardLimit");
    if (!text || setting_in(environment, "GCHeapHardLimitSOH") ||
        setting_in(environment, "GCHeapHardLimitSOHPercent"))
        return 0;

    uint64_t bytes = g_ascii_strtoull(text, NULL, 16);
    return bytes <= PROCFS_MOST ? (int64_t)bytes : 0;
}
