/* A running .NET runtime, and its diagnostics protocol: each command takes a connection of its own
 * and gets one reply, after which the connection may carry a trace. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "tracer/error.h"

#define DOTNET_PATIENCE_MS 10000
#define DOTNET_COOKIE_BYTES 16

struct dotnet_runtime {
    pid_t pid;
    /* May be NULL. A wait ends when this count has risen. */
    unsigned (*interruptions)(void);
    /* May be NULL. It is received from during every wait: a runtime that is exiting answers
     * nothing until it has sent the rest of its traces. */
    struct dotnet_trace *lasting_trace;

    /* Either we connect to its socket, which this O_PATH descriptor names... */
    int socket_file;
    /* ...or it connects to our port, and again each time that a command has used the connection. */
    struct dotnet_port *port;
    int connection;
    uint8_t cookie[DOTNET_COOKIE_BYTES];
    bool is_foreign; /* it belongs to another user */
};

enum dotnet_command {
    DOTNET_WRITE_CORE = 0x0101,
    DOTNET_STOP_TRACE = 0x0201,
    DOTNET_START_TRACE_1 = 0x0202,
    DOTNET_START_TRACE_2 = 0x0203, /* from .NET Core 3.1 */
    DOTNET_START_TRACE_4 = 0x0205, /* from .NET 9 */
    DOTNET_RESUME = 0x0401,
};

#define DOTNET_ERROR g_quark_from_static_string("dotnet")
enum { DOTNET_ERROR_UNKNOWN_COMMAND, DOTNET_ERROR_GONE, DOTNET_ERROR_INTERRUPTED };

/* These append a number of that many bytes, or a text, to a command's payload. */
void dotnet_put(GByteArray *payload, uint64_t value, unsigned bytes);
void dotnet_put_text(GByteArray *payload, const char *ascii);

/* Sends a command, and returns its connection or -1. `payload` may be NULL. */
int dotnet_send(struct dotnet_runtime *runtime, enum dotnet_command command,
                const GByteArray *payload, GError **error);

/* Waits for the reply, and gives the number that it begins with. */
bool dotnet_await_reply(struct dotnet_runtime *runtime, int connection, int patience_ms,
                        uint64_t *result, GError **error);

/* Reads exactly `size` bytes. */
bool dotnet_receive(struct dotnet_runtime *runtime, int connection, void *bytes, size_t size,
                    int patience_ms, GError **error);

/* False, with an error, if the deadline has passed or there are more interruptions than given. */
bool dotnet_may_wait(const struct dotnet_runtime *runtime, int64_t deadline_us,
                     unsigned interruptions, GError **error);
unsigned dotnet_interruptions(const struct dotnet_runtime *runtime);

/* Connects to a socket that is named by a descriptor. Returns -1 and sets errno on failure. */
int dotnet_connect_to(int socket_file);
