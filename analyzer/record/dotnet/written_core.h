/* A core that a .NET process writes of itself when it is asked to, as by `dotnet-dump collect`.
 *
 * That works where gcscope may not trace the process, but the pause is several times that of
 * memory_copy.h. The core goes into a file in memory that has no name, and ends with gcscope. */
#pragma once

#include "analyzer/import/core/memory.h"
#include "tracer/dotnet/runtime.h"

struct written_core {
    struct input *input;
    struct core *core;
};

struct written_core *written_core_take(struct dotnet_runtime *runtime, int64_t *pause_ns,
                                       GError **error);
void written_core_free(struct written_core *written);

typedef struct written_core WrittenCore; /* for g_autoptr(WrittenCore) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WrittenCore, written_core_free)
