/* Matching a name from a dump against a pattern with `*` and `?`. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* GLib's patterns abort on text that is not UTF-8, which a damaged dump or a user may give. */
static inline bool pattern_matches(const char *pattern, const char *name)
{
    if (g_utf8_validate(pattern, -1, NULL) && g_utf8_validate(name, -1, NULL))
        return g_pattern_match_simple(pattern, name);

    g_autofree char *valid_pattern = g_utf8_make_valid(pattern, -1);
    g_autofree char *valid_name = g_utf8_make_valid(name, -1);
    return g_pattern_match_simple(valid_pattern, valid_name);
}
