#include "analyzer/import/core/spelling.h"

#include <glib.h>
#include <string.h>

/* A list of type arguments is "[[Type, Assembly],[Type, Assembly]]". Any other bracket is an
 * array's. A backslash keeps a character of a name from meaning any of this. */
static char *spell(const char *name, char stop)
{
    GString *spelled = g_string_new(NULL);
    int depth = 0;

    for (const char *at = name; *at && (*at != stop || depth > 0); at++) {
        if (*at == '\\' && at[1]) {
            g_string_append_c(spelled, *++at);
        } else if (*at == '`' && g_ascii_isdigit(at[1])) {
            at += strspn(at + 1, G_CSET_DIGITS);
        } else if (g_str_has_prefix(at, "[[")) {
            g_string_append_c(spelled, '<');
            depth++;
            at++;
        } else if (depth > 0 && g_str_has_prefix(at, ", ") && strchr(at, ']')) {
            at = strchr(at, ']');
            gboolean has_more = g_str_has_prefix(at, "],[");
            g_string_append_c(spelled, has_more ? ',' : '>');
            depth -= !has_more;
            at += has_more ? 2 : at[1] == ']';
        } else {
            g_string_append_c(spelled, *at);
        }
    }
    return g_string_free(spelled, FALSE);
}

char *clr_spell_type(const char *name)
{
    return strcmp(name, "<Unloaded Type>") == 0 ? NULL : spell(name, '\0');
}

char *clr_spell_method(const char *signature)
{
    return spell(signature, '(');
}

char *clr_spell_field(const char *name)
{
    static const char ending[] = ">k__BackingField";
    return *name == '<' && g_str_has_suffix(name, ending)
               ? g_strndup(name + 1, strlen(name) - 1 - strlen(ending))
               : g_strdup(name);
}
