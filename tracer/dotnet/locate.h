/* Finds the diagnostics socket of a running process, in its own temporary folder and as its own
 * mount and pid namespaces have it. */
#pragma once

#include "tracer/dotnet/runtime.h"

/* NULL without an error if the process is no .NET program, or has only just started. */
struct dotnet_runtime *dotnet_locate(pid_t pid, GError **error);
void dotnet_runtime_free(struct dotnet_runtime *runtime);

/* Whether the process has loaded the runtime as a library. One that is compiled in does not show.
 */
bool dotnet_is_loaded(pid_t pid);

/* The variable that turns diagnostics off in this environment, or NULL. */
const char *dotnet_disabling_variable(char **environment);

/* The limit in bytes that this environment gives the heap, or 0. It may be NULL. */
int64_t dotnet_heap_limit_in(char **environment);
