#include "tracer/dotnet/trace.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { FORMAT_NETTRACE = 1, READ_BYTES = 1 << 20 };

static GByteArray *encode(const struct dotnet_trace_request *request, enum dotnet_command command)
{
    GByteArray *payload = g_byte_array_new();
    unsigned count = 0;

    dotnet_put(payload, request->buffer_mb, 4);
    dotnet_put(payload, FORMAT_NETTRACE, 4);
    if (command == DOTNET_START_TRACE_2)
        dotnet_put(payload, request->rundown != 0, 1);
    if (command == DOTNET_START_TRACE_4) {
        dotnet_put(payload, request->rundown, 8);
        dotnet_put(payload, true, 1); /* with stacks */
    }
    while (request->providers[count].name)
        count++;
    dotnet_put(payload, count, 4);
    for (const struct dotnet_provider *provider = request->providers; provider->name; provider++) {
        dotnet_put(payload, provider->keywords, 8);
        dotnet_put(payload, provider->level, 4);
        dotnet_put_text(payload, provider->name);
        dotnet_put(payload, 0, 4); /* no arguments */
    }
    return payload;
}

struct dotnet_trace *dotnet_trace_start(struct dotnet_runtime *runtime,
                                        const struct dotnet_trace_request *request, GError **error)
{
    static const enum dotnet_command newest_first[] = { DOTNET_START_TRACE_4, DOTNET_START_TRACE_2,
                                                        DOTNET_START_TRACE_1 };
    GError *failure = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(newest_first); i++) {
        g_autoptr(GByteArray) payload = encode(request, newest_first[i]);
        struct dotnet_trace trace = { .runtime = runtime, .stop_connection = -1 };

        g_clear_error(&failure);
        trace.connection = dotnet_send(runtime, newest_first[i], payload, &failure);
        if (trace.connection < 0)
            break;
        if (dotnet_await_reply(runtime, trace.connection, request->patience_ms, &trace.id,
                               &failure))
            return g_memdup2(&trace, sizeof trace);
        close(trace.connection);
        if (!g_error_matches(failure, DOTNET_ERROR, DOTNET_ERROR_UNKNOWN_COMMAND))
            break;
    }
    g_propagate_error(error, failure);
    return NULL;
}

void dotnet_trace_close(struct dotnet_trace *trace)
{
    close(trace->connection);
    if (trace->stop_connection >= 0)
        close(trace->stop_connection);
    g_free(trace->bytes);
    g_free(trace);
}

bool dotnet_trace_receive(struct dotnet_trace *trace, int wait_ms)
{
    if (trace->closed || poll(&(struct pollfd){ trace->connection, POLLIN, 0 }, 1, wait_ms) <= 0)
        return false;
    if (trace->capacity - trace->size < READ_BYTES) {
        trace->capacity = 2 * (trace->size + READ_BYTES);
        trace->bytes = g_realloc(trace->bytes, trace->capacity);
    }
    ssize_t count = read(trace->connection, trace->bytes + trace->size, READ_BYTES);
    trace->closed = count == 0 || (count < 0 && errno != EAGAIN);
    trace->size += (size_t)MAX(count, 0);
    return count > 0;
}

void dotnet_trace_consume(struct dotnet_trace *trace, size_t bytes)
{
    if (bytes == 0)
        return;
    trace->size -= bytes;
    memmove(trace->bytes, trace->bytes + bytes, trace->size);
}

/* The reply comes only once the trace has been read to its end, so nobody waits for it. */
bool dotnet_trace_ask_to_stop(struct dotnet_trace *trace, GError **error)
{
    g_autoptr(GByteArray) payload = g_byte_array_new();

    dotnet_put(payload, trace->id, 8);
    trace->stop_connection = dotnet_send(trace->runtime, DOTNET_STOP_TRACE, payload, error);
    return trace->stop_connection >= 0;
}
