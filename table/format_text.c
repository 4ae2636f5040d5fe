/* Users' text, made harmless and cut to a width. format.c has the numbers. */
#include "table/format.h"

#define LONGEST_NAME 1000

bool format_is_control(gunichar c)
{
    return c < 0x20 || (c >= 0x7f && c < 0xa0) || c == 0x61c || c == 0x200e || c == 0x200f ||
           (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069) || c == 0xfeff ||
           c == 0xfffe || c == 0xffff;
}

static size_t plain_length(const char *text)
{
    size_t length = 0;
    while (text[length] >= ' ' && text[length] <= '~')
        length++;
    return length;
}

void format_append_visible(GString *out, const char *text)
{
    for (;;) {
        size_t plain = plain_length(text);
        g_string_append_len(out, text, (gssize)plain);
        text += plain;
        if (!*text)
            return;

        gunichar c = g_utf8_get_char_validated(text, -1);
        if (c < 0x80 || !g_unichar_validate(c)) {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
            continue;
        }
        if (format_is_control(c))
            g_string_append_printf(out, "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
        text = g_utf8_next_char(text);
    }
}

static size_t character_width(const char *text)
{
    gunichar c = g_utf8_get_char(text);
    return c < 0x80 ? 1 : g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

size_t format_width(const char *text)
{
    size_t width = plain_length(text);
    for (text += width; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

size_t format_bytes_within(const char *text, size_t width)
{
    const char *end = text;
    for (size_t used = 0; *end && (used += character_width(end)) <= width;)
        end = g_utf8_next_char(end);
    return (size_t)(end - text);
}

char *format_visible(const char *text, size_t width)
{
    GString *out = g_string_new(NULL);
    format_append_visible(out, text);
    size_t whole = format_width(out->str);
    if (whole > width && width > 2) {
        size_t head = format_bytes_within(out->str, (width - 1) / 2);
        size_t tail = format_bytes_within(out->str, whole - width / 2);
        if (format_width(out->str + tail) > width / 2)
            tail = (size_t)(g_utf8_next_char(out->str + tail) - out->str);
        g_string_erase(out, (gssize)head, (gssize)(tail - head));
        g_string_insert(out, (gssize)head, "…");
    }
    return g_string_free(out, false);
}

char *format_name(const char *text, size_t width)
{
    /* All qualifiers but the last, which may be a method's class; then that one too. */
    static const char *const qualifiers[] = { "\\b(?:[A-Za-z_]\\w*+\\.)+(?=\\w++\\.\\w)",
                                              "(?:…|\\b)(?:[A-Za-z_]\\w*+\\.)+(?=[A-Z])" };
    g_autofree char *name = format_visible(text, MAX(width, LONGEST_NAME));
    for (size_t i = 0; i < G_N_ELEMENTS(qualifiers) && format_width(name) > width; i++) {
        static GRegex *compiled[G_N_ELEMENTS(qualifiers)];
        if (g_once_init_enter(&compiled[i]))
            g_once_init_leave(&compiled[i], g_regex_new(qualifiers[i], 0, 0, NULL));
        char *shorter = g_regex_replace_literal(compiled[i], name, -1, 0, "…", 0, NULL);
        if (shorter) {
            g_free(name);
            name = shorter;
        }
    }
    return format_width(name) > width ? format_visible(name, width) : g_steal_pointer(&name);
}
