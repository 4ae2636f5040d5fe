#include "tracer/dotnet/greeting.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { GREETING_PATIENCE_MS = 1000 };

struct greeting {
    char magic[8];
    uint8_t cookie[DOTNET_COOKIE_BYTES];
    uint8_t own_pid_and_spare[10];
};

static void drop_connection(struct dotnet_runtime *runtime)
{
    if (runtime->connection >= 0)
        close(runtime->connection);
    runtime->connection = -1;
}

static void free_runtime(void *runtime)
{
    drop_connection(runtime);
    g_free(runtime);
}

GPtrArray *greeting_new_runtimes(void)
{
    return g_ptr_array_new_with_free_func(free_runtime);
}

void greeting_take(GPtrArray *runtimes, struct dotnet_port *port, int connection)
{
    struct dotnet_runtime fresh = { .port = port, .socket_file = -1, .connection = connection };
    struct greeting greeting;
    struct ucred peer;

    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) != 0 ||
        !dotnet_receive(&fresh, connection, &greeting, sizeof greeting, GREETING_PATIENCE_MS,
                        NULL) ||
        memcmp(greeting.magic, "ADVR_V1", sizeof greeting.magic) != 0) {
        close(connection);
        return;
    }
    for (guint i = 0; i < runtimes->len; i++) {
        struct dotnet_runtime *known = runtimes->pdata[i];
        if (known->pid == peer.pid &&
            !memcmp(known->cookie, greeting.cookie, sizeof known->cookie)) {
            drop_connection(known);
            known->connection = connection;
            return;
        }
    }
    fresh.pid = peer.pid;
    fresh.is_foreign = peer.uid != geteuid();
    memcpy(fresh.cookie, greeting.cookie, sizeof fresh.cookie);
    g_ptr_array_add(runtimes, g_memdup2(&fresh, sizeof fresh));
}

/* A runtime says nothing unasked, so a connection that is ready has been closed. */
void greeting_drop_closed(GPtrArray *runtimes)
{
    for (guint i = 0; i < runtimes->len; i++) {
        struct dotnet_runtime *runtime = runtimes->pdata[i];
        if (runtime->connection >= 0 &&
            poll(&(struct pollfd){ runtime->connection, POLLIN, 0 }, 1, 0) > 0)
            drop_connection(runtime);
    }
}
