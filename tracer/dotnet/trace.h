/* One EventPipe session: a .nettrace that a runtime writes to a connection. Closing the connection
 * ends it too, so a recorder that dies leaves the process untraced. */
#pragma once

#include "tracer/dotnet/runtime.h"

/* Of the runtime's provider, and of its rundown. */
enum dotnet_keyword {
    DOTNET_GC = 0x1,
    DOTNET_LOADER = 0x8,
    DOTNET_JIT = 0x10,
    DOTNET_PRECOMPILED = 0x20,
    DOTNET_END_RUNDOWN = 0x100,
    DOTNET_THREADS = 0x800,
    DOTNET_EXCEPTIONS = 0x8000,
    DOTNET_TYPES = 0x80000,
    DOTNET_HEAP_DUMP = 0x100000,
    DOTNET_SURVIVAL = 0x400000, /* also where each generation lies */
    DOTNET_COLLECT_NOW = 0x800000,
    DOTNET_TYPE_NAMES = 0x1000000,
};

/* From .NET 10. The runtime then sends no ticks. */
#define DOTNET_ALLOCATION_SAMPLES UINT64_C(0x80000000000)

struct dotnet_provider {
    const char *name; /* NULL ends the list */
    uint64_t keywords;
    uint32_t level;
};

struct dotnet_trace_request {
    uint32_t buffer_mb; /* the most that the runtime may hold; it takes what it needs */
    uint64_t rundown;   /* keywords for the lists at the end; older runtimes send all or none */
    int patience_ms;
    struct dotnet_provider providers[3];
};

struct dotnet_trace {
    struct dotnet_runtime *runtime;
    uint64_t id;
    int connection, stop_connection;
    uint8_t *bytes; /* received, and not yet consumed */
    size_t size, capacity;
    bool closed; /* by the runtime */
};

struct dotnet_trace *dotnet_trace_start(struct dotnet_runtime *runtime,
                                        const struct dotnet_trace_request *request, GError **error);
void dotnet_trace_close(struct dotnet_trace *trace);

/* Waits at most `wait_ms` for bytes, and is true if some came. */
bool dotnet_trace_receive(struct dotnet_trace *trace, int wait_ms);
void dotnet_trace_consume(struct dotnet_trace *trace, size_t bytes);

/* The runtime then sends what it holds, and the rundown, and closes. Keep receiving until then. */
bool dotnet_trace_ask_to_stop(struct dotnet_trace *trace, GError **error);

typedef struct dotnet_trace DotnetTrace; /* for g_autoptr(DotnetTrace) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DotnetTrace, dotnet_trace_close)
