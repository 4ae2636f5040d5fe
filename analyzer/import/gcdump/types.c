#include "analyzer/import/gcdump/types.h"

#include "analyzer/import/heap_import.h"

/* PerfView puts details in brackets after an array's name, as in "Byte[] (NoPtrs,ElemSize=1)". */
static bool is_array(const char *name)
{
    const char *details = strstr(name, "] (");
    return details || g_str_has_suffix(name, "]");
}

const char *dotnet_file_of(const char *path)
{
    const char *slash = strrchr(path, '/'), *backslash = strrchr(slash ? slash : path, '\\');
    return backslash ? backslash + 1 : slash ? slash + 1 : path;
}

struct heap_type dotnet_heap_type(const char *name, const char *module)
{
    const struct runtime_names *known = &runtime_described("dotnet")->names;
    enum heap_kind kind = *name != '[' && is_array(name)       ? KIND_ARRAY
                          : names_match(known->strings, name)  ? KIND_STRING
                          : names_match(known->scopes, name)   ? KIND_SCOPE
                          : names_match(known->closures, name) ? KIND_CLOSURE
                                                               : KIND_OBJECT;
    /* A nested type's name lacks its namespace, so its module tells too. */
    bool library = names_match(known->library, name) ||
                   (module && names_match(known->library, dotnet_file_of(module)));
    return (struct heap_type){ .name = name, .kind = kind, .library = library };
}
