#include "analyzer/runtimes/dotnet_names.h"

#include <glib.h>
#include <string.h>

char *dotnet_mend_brackets(const char *type_name)
{
    char *name = g_strdup(type_name);
    for (char *at = name; *at; at++) {
        size_t rank_length = *at == '<' ? strspn(at + 1, ",*") : 0;
        if (rank_length > 0 && at[rank_length + 1] == '>') {
            at[0] = '[';
            at[rank_length + 1] = ']';
        } else if (at[0] == '[' && at[1] == ']' && g_ascii_isalnum(at[2])) {
            at[0] = '<';
            at[1] = '>';
        }
    }
    return name;
}

/* Events leave out the types around a nested one, though not those around its type arguments. They
 * also keep the backslash that marks a comma as part of an argument's name. */
char *dotnet_common_name(const char *type_name)
{
    g_autofree char *whole = dotnet_mend_brackets(type_name);
    GString *name = g_string_new(NULL);
    int depth = 0;

    for (const char *at = whole; *at; at++) {
        depth += (*at == '<') - (*at == '>');
        if (*at == '+' && depth == 0)
            g_string_truncate(name, 0);
        else if (*at != '\\')
            g_string_append_c(name, *at);
    }
    return g_string_free(name, FALSE);
}
