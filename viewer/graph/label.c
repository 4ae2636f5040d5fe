#include "viewer/graph/label.h"

#include "table/format.h"

#define WIDEST_TOOLTIP 1000

/* Combining marks have no width, and Graphviz reads no string of over 16 KB. */
static char *visible_and_bounded(const char *text, size_t width)
{
    char *visible = format_visible(text, width);
    if (g_utf8_strlen(visible, -1) > WIDEST_TOOLTIP)
        *g_utf8_offset_to_pointer(visible, WIDEST_TOOLTIP) = '\0';
    return visible;
}

static char *drop_qualifiers(const char *text, const char *before, size_t width)
{
    if (format_width(text) <= width)
        return g_strdup(text);
    g_autofree char *pattern = g_strdup_printf("\\b(?:\\w++(?:\\.|::))+(?=%s)", before);
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    char *rest = g_regex_replace_literal(regex, text, -1, 0, "", 0, NULL);
    return rest ? rest : g_strdup(text);
}

char *label_shorten(const char *name, size_t width)
{
    /* First those before a capital, so that "Cache.entries" still says whose field it is. */
    g_autofree char *whole = format_visible(name, WIDEST_TOOLTIP);
    g_autofree char *shorter = drop_qualifiers(whole, "[A-Z]", width * 2 / 3);
    g_autofree char *shortest = drop_qualifiers(shorter, "[A-Za-z_]", width);
    return format_visible(shortest, width);
}

void label_append(GString *html, const char *text, size_t width)
{
    /* An element without text is a syntax error, and so is one with only closing brackets. */
    g_autofree char *visible = visible_and_bounded(*text ? text : " ", width);
    g_autofree char *markup = g_markup_escape_text(visible, -1);
    g_autoptr(GString) escaped = g_string_new(markup);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "]", "&#93;", 0);
    g_string_append(html, escaped->str);
}

char *label_tooltip(const char *text)
{
    g_autofree char *visible = visible_and_bounded(text, WIDEST_TOOLTIP);
    GString *escaped = g_string_new(visible);
    /* A tooltip has its backslashes resolved twice, and its entities once. */
    g_string_replace(escaped, "\\", "\\\\\\\\", 0);
    g_string_replace(escaped, "&", "&amp;", 0);
    return g_string_free(escaped, false);
}
