/* How .NET keeps an async method that waits. */
#pragma once

/* As `method_of` in struct runtime_tasks. */
char *dotnet_async_method_of(const char *type_name);
