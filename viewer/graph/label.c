#include "viewer/graph/label.h"

#include "viewer/table/format.h"

#define WIDEST_TOOLTIP 1000

static char *remove_matches(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    char *rest = g_regex_replace_literal(regex, text, -1, 0, "", 0, NULL);
    return rest ? rest : g_strdup(text);
}

char *label_shorten(const char *name, size_t width)
{
    static const char *const removals[] = {
        /* All qualifiers but the last: "Cache.entries" still says whose field it is. */
        "\\b(?:\\w++(?:\\.|::))+(?=\\w++(?:\\.|::)[A-Za-z_])",
        "\\b\\w++(?:\\.|::)(?=[A-Za-z_])",
    };
    g_autofree char *text = format_visible(name, WIDEST_TOOLTIP);
    for (size_t i = 0; i < G_N_ELEMENTS(removals) && format_width(text) > width; i++) {
        g_autofree char *longer = text;
        text = remove_matches(removals[i], longer);
    }
    return format_visible(text, width);
}

void label_append(GString *html, const char *text, size_t width)
{
    /* An element without text is a syntax error. */
    g_autofree char *visible = format_visible(*text ? text : " ", width);
    g_autofree char *markup = g_markup_escape_text(visible, -1);
    g_autoptr(GString) escaped = g_string_new(markup);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_append(html, escaped->str);
}

char *label_tooltip(const char *text)
{
    g_autofree char *visible = format_visible(text, WIDEST_TOOLTIP);
    GString *escaped = g_string_new(visible);
    /* A tooltip has its backslashes resolved twice, and its entities once. */
    g_string_replace(escaped, "\\", "\\\\\\\\", 0);
    g_string_replace(escaped, "&", "&amp;", 0);
    return g_string_free(escaped, false);
}
