/* What a .NET type's name says about it. */
#pragma once

#include "analyzer/model/heap/terms.h"

/* `name` is spelled as in List<Key>[], and must outlive the result. `module` may be NULL. */
struct heap_type dotnet_heap_type(const char *name, const char *module);

/* The last part of a path, which may come from Windows. */
const char *dotnet_file_of(const char *path);
