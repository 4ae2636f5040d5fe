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

/* A nested type's name lacks its namespace, so its module tells too. */
static bool is_library(const char *name, const char *module)
{
    static const char *const prefixes[] = { "System.",  "Microsoft.",  "MS.",          "Internal.",
                                            "mscorlib", "WindowsBase", "Presentation", NULL };
    return has_any_prefix(name, prefixes) ||
           (module && has_any_prefix(dotnet_file_of(module), prefixes));
}

struct heap_type dotnet_heap_type(const char *name, const char *module)
{
    enum heap_kind kind = KIND_OBJECT;
    if (*name != '[' && is_array(name))
        kind = KIND_ARRAY;
    else if (g_str_equal(name, "System.String"))
        kind = KIND_STRING;
    else if (g_str_equal(name, "System.Threading.Thread"))
        kind = KIND_SCOPE;
    else if (strstr(name, "c__DisplayClass"))
        kind = KIND_CLOSURE;
    return (struct heap_type){ .name = name, .kind = kind, .library = is_library(name, module) };
}
