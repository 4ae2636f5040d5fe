/* raw_dump PID: asks a .NET process for its heap as dotnet-gcdump does, and throws the bytes away.
 * No tool can capture a heap faster than this. */
#include <stdio.h>

#include "analyzer/import/nettrace/events.h"
#include "tracer/dotnet/locate.h"
#include "tracer/dotnet/trace.h"

int main(int argc, char **argv)
{
    static const struct dotnet_trace_request request = {
        .buffer_mb = 4096,
        .patience_ms = 6 * DOTNET_PATIENCE_MS,
        .providers = { { PROVIDER_RUNTIME,
                         DOTNET_GC | DOTNET_TYPES | DOTNET_TYPE_NAMES | DOTNET_HEAP_DUMP |
                             DOTNET_COLLECT_NOW,
                         5 } },
    };
    GError *error = NULL;
    struct dotnet_runtime *runtime =
        argc == 2 ? dotnet_locate((pid_t)g_ascii_strtoll(argv[1], NULL, 10), &error) : NULL;
    struct dotnet_trace *trace = runtime ? dotnet_trace_start(runtime, &request, &error) : NULL;

    if (!trace || !dotnet_trace_ask_to_stop(trace, &error)) {
        fprintf(stderr, "raw_dump: %s\n", error ? error->message : "needs a .NET process's pid");
        return 2;
    }
    while (dotnet_trace_receive(trace, DOTNET_PATIENCE_MS))
        dotnet_trace_consume(trace, trace->size);
    return !trace->closed;
}
