#include "tracer/node/port.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

int node_listen(const char *name, GError **error)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool is_abstract = name[0] == '@';

    g_strlcpy(address.sun_path + is_abstract, name + is_abstract, sizeof address.sun_path - 1);
    if (listener >= 0 && bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        (is_abstract || chmod(name, 0600) == 0) && listen(listener, SOMAXCONN) == 0)
        return listener;
    TRACER_FAIL(error, "cannot listen on %s: %s", name, g_strerror(errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

/* Whoever can rename an entry of the parent could put a script of their own in place of ours. */
static bool is_safe_parent(const char *parent)
{
    struct stat status;

    return g_path_is_absolute(parent) && !strpbrk(parent, "\"\\") && stat(parent, &status) == 0 &&
           (status.st_uid == 0 || status.st_uid == geteuid()) &&
           (!(status.st_mode & 022) || (status.st_mode & S_ISVTX));
}

/* Node refuses to start if a preloaded script is missing or unreadable. The command's descendants
 * may start one long after the recording, and as another user. So the script lies in a folder that
 * lasts and that all can read, whatever TMPDIR says. Nobody else may be able to write there.
 *
 * Root gets /run, where no other user could take the name even if the folder were deleted. Logging
 * out may empty /dev/shm, so that is only for a container that has nothing else. */
static char *make_folder(GError **error)
{
    const char *const parents[] = { "/run", "/tmp", "/var/tmp", g_get_tmp_dir(), "/dev/shm" };

    for (size_t i = 0; i < G_N_ELEMENTS(parents); i++) {
        if (!is_safe_parent(parents[i]))
            continue;
        g_autofree char *folder = g_strdup_printf("%s/gcscope-node-%u", parents[i], geteuid());
        struct stat status;
        mkdir(folder, 0700);
        if (lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
            !(status.st_mode & 022) && chmod(folder, 0755) == 0)
            return g_steal_pointer(&folder);
    }
    TRACER_FAIL(error, "cannot make a folder of its own in /tmp or /var/tmp");
    return NULL;
}

/* Each build of the agent has a name of its own, so that two releases can record side by side. */
static char *write_preload(const char *folder, GError **error)
{
    g_autofree char *script = node_preload_script();
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, script, -1);
    g_autofree char *path = g_strdup_printf("%s/preload-%.12s.cjs", folder, hash);

    if (!g_file_set_contents_full(path, script, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644, error))
        return NULL;
    /* systemd's cleaner of old files spares those with the sticky bit. */
    chmod(path, S_ISVTX | 0644);
    return g_steal_pointer(&path);
}

struct node_port *node_port_open(const struct node_request *request, char ***environment,
                                 GError **error)
{
    g_autofree char *folder = make_folder(error);
    g_autofree char *preload = folder ? write_preload(folder, error) : NULL;
    if (!preload)
        return NULL;
    g_autofree char *path = g_strdup_printf("%s/%d-%08x", folder, getpid(), g_random_int());
    int listener = node_listen(path, error);
    if (listener < 0)
        return NULL;

    const char *given = g_environ_getenv(*environment, "NODE_OPTIONS");
    /* Node before 12, and tools that split this variable themselves, do not know quotes. */
    const char *quote = strchr(preload, ' ') ? "\"" : "";
    g_autofree char *options = g_strdup_printf("--require %s%s%s%s%s", quote, preload, quote,
                                               given ? " " : "", given ? given : "");
    g_autofree char *text = node_request_text(request, path, true);
    *environment = g_environ_setenv(*environment, "NODE_OPTIONS", options, true);
    *environment = g_environ_setenv(*environment, NODE_REQUEST_VARIABLE, text, true);
    return g_memdup2(&(struct node_port){ listener, g_steal_pointer(&path) },
                     sizeof(struct node_port));
}

void node_port_close(struct node_port *port)
{
    unlink(port->path);
    close(port->listener);
    g_free(port->path);
    g_free(port);
}
