/* For the commands that gcscope suggests. */
#pragma once

#include <glib.h>
#include <string.h>

/* A new string that a shell reads as this one word. It has quotes only if it needs them. */
static inline char *shell_word(const char *text)
{
    return text[strcspn(text, " \t\n'\"\\$`&;|<>()*?[]{}!#~")] ? g_shell_quote(text)
                                                               : g_strdup(text);
}
