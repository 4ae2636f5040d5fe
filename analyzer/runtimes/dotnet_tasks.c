#include "analyzer/runtimes/dotnet_tasks.h"

#include <glib.h>
#include <string.h>

#include "analyzer/base/pattern.h"

#define BUILDER "System.Runtime.CompilerServices.AsyncTaskMethodBuilder+"
#define POOLING_BUILDER "System.Runtime.CompilerServices.PoolingAsyncValueTaskMethodBuilder+"

/* The first comma that is not inside brackets, or NULL. */
static const char *find_comma(const char *text)
{
    for (int depth = 0; *text; text++) {
        if (*text == ',' && depth == 0)
            return text;
        depth += (*text == '<' || *text == '[') - (*text == '>' || *text == ']');
    }
    return NULL;
}

/* The task is an "AsyncStateMachineBox<RESULT,MACHINE>", or a "StateMachineBox" if it is pooled.
 * The C# compiler calls the machine of Shop.Cart.Save "Shop.Cart+<Save>d__3". Any other name, as a
 * lambda's, is left as it is. */
char *dotnet_async_method_of(const char *type_name)
{
    if (!pattern_matches(BUILDER "*AsyncStateMachineBox<*>", type_name) &&
        !pattern_matches(POOLING_BUILDER "StateMachineBox<*>", type_name))
        return NULL;
    const char *comma = find_comma(strchr(type_name, '<') + 1);
    if (!comma)
        return NULL;
    g_autofree char *machine = g_strndup(comma + 1, strlen(comma + 1) - 1);
    g_autoptr(GRegex) plain = g_regex_new("\\+<([^<>]+)>d__\\d+", G_REGEX_RAW, 0, NULL);
    return g_regex_replace(plain, machine, -1, 0, ".\\1", 0, NULL);
}
