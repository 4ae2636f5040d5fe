#include "tracer/dotnet/runtime.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tracer/dotnet/port.h"
#include "tracer/dotnet/trace.h"
#include "tracer/procfs.h"

#define MAGIC "DOTNET_IPC_V1"
#define UNKNOWN_COMMAND 0x80131385u
#define FAILED 0x80004005u

enum { REPLY_SET = 0xff, REPLY_OK = 0, WAIT_SLICE_MS = 5 };

struct message_header {
    char magic[sizeof MAGIC];
    uint16_t bytes; /* these included */
    uint8_t set, command;
    uint16_t reserved;
};

static bool fail_as_gone(const struct dotnet_runtime *runtime, GError **error)
{
    g_set_error(error, DOTNET_ERROR, DOTNET_ERROR_GONE, "process %d ended before it answered",
                runtime->pid);
    return false;
}

unsigned dotnet_interruptions(const struct dotnet_runtime *runtime)
{
    return runtime->interruptions ? runtime->interruptions() : 0;
}

bool dotnet_may_wait(const struct dotnet_runtime *runtime, int64_t deadline_us,
                     unsigned interruptions, GError **error)
{
    while (runtime->lasting_trace && dotnet_trace_receive(runtime->lasting_trace, 0))
        continue;
    if (dotnet_interruptions(runtime) > interruptions) {
        g_set_error(error, DOTNET_ERROR, DOTNET_ERROR_INTERRUPTED,
                    "interrupted while waiting for process %d", runtime->pid);
        return false;
    }
    return g_get_monotonic_time() < deadline_us ||
           TRACER_FAIL(error, "process %d does not answer: it may be stopped, or in a debugger",
                       runtime->pid);
}

/* The name through /proc is short enough for an address, wherever the socket lies. */
int dotnet_connect_to(int socket_file)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", socket_file);
    if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof address) == 0)
        return connection;
    int cause = errno;
    close(connection);
    errno = cause;
    return -1;
}

static bool has_ended(pid_t pid)
{
    g_autofree char *status = procfs_read(pid, "status");
    return !status || strstr(status, "\nState:\tZ");
}

static int take_connection(struct dotnet_runtime *runtime, GError **error)
{
    int64_t deadline_us = g_get_monotonic_time() + DOTNET_PATIENCE_MS * INT64_C(1000);
    unsigned interruptions = dotnet_interruptions(runtime);

    if (!runtime->port) {
        int connection = dotnet_connect_to(runtime->socket_file);
        if (connection < 0 && errno == ECONNREFUSED)
            fail_as_gone(runtime, error);
        else if (connection < 0)
            TRACER_FAIL(error, "cannot connect to process %d: %s", runtime->pid, g_strerror(errno));
        return connection;
    }
    while (runtime->connection < 0) {
        if (!dotnet_may_wait(runtime, deadline_us, interruptions, error) ||
            (has_ended(runtime->pid) && !fail_as_gone(runtime, error)))
            return -1;
        dotnet_port_accept(runtime->port, WAIT_SLICE_MS);
    }
    int connection = runtime->connection;
    runtime->connection = -1;
    return connection;
}

void dotnet_put(GByteArray *payload, uint64_t value, unsigned bytes)
{
    value = GUINT64_TO_LE(value);
    g_byte_array_append(payload, (const uint8_t *)&value, bytes);
}

void dotnet_put_text(GByteArray *payload, const char *ascii)
{
    size_t units = strlen(ascii) + 1;
    dotnet_put(payload, units, 4);
    for (size_t i = 0; i < units; i++)
        dotnet_put(payload, (uint8_t)ascii[i], 2);
}

int dotnet_send(struct dotnet_runtime *runtime, enum dotnet_command command,
                const GByteArray *payload, GError **error)
{
    size_t payload_bytes = payload ? payload->len : 0;
    struct message_header header = { MAGIC, GUINT16_TO_LE(sizeof header + payload_bytes),
                                     command >> 8, command & 0xff, 0 };
    struct iovec parts[] = { { &header, sizeof header },
                             { payload ? payload->data : NULL, payload_bytes } };
    int connection = take_connection(runtime, error);

    if (connection < 0 || sendmsg(connection, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 },
                                  MSG_NOSIGNAL) == (ssize_t)(sizeof header + payload_bytes))
        return connection;
    close(connection);
    fail_as_gone(runtime, error);
    return -1;
}

bool dotnet_receive(struct dotnet_runtime *runtime, int connection, void *bytes, size_t size,
                    int patience_ms, GError **error)
{
    int64_t deadline_us = g_get_monotonic_time() + patience_ms * INT64_C(1000);
    unsigned interruptions = dotnet_interruptions(runtime);

    for (size_t got = 0; got < size;) {
        ssize_t count = read(connection, (uint8_t *)bytes + got, size - got);
        if (count == 0 || (count < 0 && errno != EAGAIN))
            return fail_as_gone(runtime, error);
        if (count < 0 && !dotnet_may_wait(runtime, deadline_us, interruptions, error))
            return false;
        if (count < 0)
            poll(&(struct pollfd){ connection, POLLIN, 0 }, 1, WAIT_SLICE_MS);
        got += (size_t)MAX(count, 0);
    }
    return true;
}

bool dotnet_await_reply(struct dotnet_runtime *runtime, int connection, int patience_ms,
                        uint64_t *result, GError **error)
{
    struct message_header header;
    uint64_t number = 0;

    if (!dotnet_receive(runtime, connection, &header, sizeof header, patience_ms, error))
        return false;
    size_t bytes = GUINT16_FROM_LE(header.bytes) - sizeof header;
    if (memcmp(header.magic, MAGIC, sizeof MAGIC) != 0 || header.set != REPLY_SET ||
        bytes > sizeof number)
        return TRACER_FAIL(error, "process %d does not speak .NET's diagnostics protocol",
                           runtime->pid);
    if (!dotnet_receive(runtime, connection, &number, bytes, patience_ms, error))
        return false;
    *result = GUINT64_FROM_LE(number);
    if (header.command == REPLY_OK)
        return true;
    uint32_t code = (uint32_t)*result;
    if (code != UNKNOWN_COMMAND)
        return TRACER_FAIL(
            error, "the runtime of process %d refused, with error 0x%08x%s", runtime->pid, code,
            code == FAILED ? ": it may be shutting down, or have too many traces" : "");
    g_set_error(error, DOTNET_ERROR, DOTNET_ERROR_UNKNOWN_COMMAND,
                "the runtime of process %d is too old to be traced", runtime->pid);
    return false;
}
