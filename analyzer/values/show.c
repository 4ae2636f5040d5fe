#include "analyzer/values/show.h"

#include <math.h>

#include "analyzer/values/entries.h"
#include "table/format.h"

#define ELLIPSIS "…"
#define SHOWN_NUL "␀" /* as text_append_character has it */
#define MOST_FINAL_NULS 8
#define MOST_HEX_BYTES 32

/* The double with the fewest digits that gives the same float, so that 0.1f is 0.1. */
static double shortest_for_float(float number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    static const char *const formats[] = { "%.6g", "%.7g", "%.8g" };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        double shorter =
            g_ascii_strtod(g_ascii_formatd(text, sizeof text, formats[i], number), NULL);
        if ((float)shorter == number)
            return shorter;
    }
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.9g", number), NULL);
}

static struct cell real_cell(const struct value *value)
{
    if (!isfinite(value->real))
        return cell_text(isnan(value->real) ? "NaN" : value->real < 0 ? "-Infinity" : "Infinity");
    double real = value->kind == VALUE_FLOAT ? shortest_for_float((float)value->real) : value->real;
    return (struct cell){ .kind = CELL_REAL, .is_exact = true, .real = real };
}

/* The unused end of a buffer would fill the line. Returns whether there was one to cut. */
static bool cut_padding(GString *text)
{
    size_t end = text->len, width = strlen(SHOWN_NUL);
    while (end >= width && memcmp(text->str + end - width, SHOWN_NUL, width) == 0)
        end -= width;
    if (text->len - end <= MOST_FINAL_NULS * width)
        return false;
    g_string_truncate(text, end + width);
    return true;
}

static struct cell quoted(GString *buffer, char quote, bool is_cut, const struct value_style *style)
{
    if (style->for_people) {
        is_cut |= cut_padding(buffer);
        g_string_append_c(g_string_prepend_c(buffer, quote), quote);
    }
    if (is_cut)
        g_string_append(buffer, ELLIPSIS);
    return cell_text(buffer->str);
}

char *value_text_cut(const char *text, uint64_t limit)
{
    const char *end = text;
    for (; *end && limit > 0; limit--)
        end = g_utf8_find_next_char(end, NULL);
    return *end ? g_strdup_printf("%.*s" ELLIPSIS, (int)(end - text), text) : NULL;
}

static struct cell word_cell(const char *word, const struct value_style *style, GString *buffer)
{
    g_autofree char *cut = value_text_cut(word, style->text_limit);
    return cell_text(cut ? g_string_assign(buffer, cut)->str : word);
}

static struct cell scalar_cell(const struct value *value, const struct value_style *style,
                               GString *buffer)
{
    switch (value->kind) {
    case VALUE_NULL:
        return cell_text(style->for_people ? "null" : NULL);
    case VALUE_UNKNOWN:
        return cell_text(style->for_people ? "(not recorded)" : NULL);
    case VALUE_BOOLEAN:
        return style->has_numeric_flags ? cell_integer(value->integer)
                                        : cell_text(value->integer ? "true" : "false");
    case VALUE_UNSIGNED:
        g_string_printf(buffer, "%" PRIu64, (uint64_t)value->integer);
        return value->integer < 0 ? cell_text(buffer->str) : cell_integer(value->integer);
    case VALUE_INTEGER:
        return cell_integer(value->integer);
    case VALUE_CHARACTER:
        text_append_character(buffer, value->integer);
        return quoted(buffer, '\'', false, style);
    case VALUE_FLOAT:
    case VALUE_DOUBLE:
        return real_cell(value);
    case VALUE_WORD:
        return word_cell(value->word, style, buffer);
    default:
        return cell_null();
    }
}

static bool is_readable(const GString *bytes, bool is_cut)
{
    const char *end;
    /* The cut may fall inside a character. */
    if (!g_utf8_validate_len(bytes->str, bytes->len, &end) &&
        !(is_cut && *end && g_utf8_get_char_validated(end, -1) == (gunichar)-2))
        return false;
    for (const char *at = bytes->str; at < end; at++)
        if (g_ascii_iscntrl(*at) && !g_ascii_isspace(*at))
            return false;
    return true;
}

/* Bytes that spell a text in UTF-8 are shown as that text, and others in hexadecimal. */
static struct cell bytes_cell(struct values *values, struct value *array,
                              const struct value_style *style, GString *buffer)
{
    uint64_t length = value_length(values, array), shown = MIN(length, style->text_limit);
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (uint64_t i = 0; i < shown; i++)
        g_string_append_c(bytes, (char)value_element(values, array, i).integer);
    if (is_readable(bytes, shown < length)) {
        const char *end;
        g_utf8_validate_len(bytes->str, bytes->len, &end);
        g_string_append_len(buffer, bytes->str, end - bytes->str);
        return quoted(buffer, '"', shown < length, style);
    }
    shown = MIN(shown, style->for_people ? MOST_HEX_BYTES / 2 : MOST_HEX_BYTES);
    for (uint64_t i = 0; i < shown; i++)
        g_string_append_printf(buffer, "%s%02x", i ? " " : "", (uint8_t)bytes->str[i]);
    return cell_text(g_string_append(buffer, shown < length ? ELLIPSIS : "")->str);
}

/* Returns false for an object or struct that has more to it than one plain value. */
static bool plain_cell(struct values *values, struct value *value, const struct value_style *style,
                       GString *buffer, struct cell *cell)
{
    g_string_truncate(buffer, 0);
    bool is_text = value_locate(values, value) && value->type->has_text, is_cut;
    struct value inner = value_unwrapped(values, *value);
    if (!value_locate(values, &inner))
        *cell = scalar_cell(&inner, style, buffer);
    else if (!inner.type->has_text)
        return false;
    else if (!value_text(values, &inner, style->text_limit, buffer, &is_cut))
        *cell = style->for_people && value_summary(values, &inner, style->text_limit, buffer)
                    ? cell_text(buffer->str)
                    : scalar_cell(&(struct value){ .kind = VALUE_UNKNOWN }, style, buffer);
    else /* the name of an enum's constant needs no quotes */
        *cell = quoted(buffer, '"', is_cut, is_text ? style : &(struct value_style){ 0 });
    return true;
}

struct cell value_cell(struct values *values, struct value value, const struct value_style *style,
                       GString *buffer)
{
    struct cell cell;
    struct value_collection collection;
    if (plain_cell(values, &value, style, buffer, &cell))
        return cell;
    if (value.type->has_bytes)
        return bytes_cell(values, &value, style, buffer);
    /* --raw must work on a damaged collection, so it counts no entries. */
    if (style->is_raw && values_have_raw_fields(values))
        return cell_null();
    if (value_summary(values, &value, style->text_limit, buffer))
        return cell_text(buffer->str);
    bool is_collection = !style->is_raw && value_as_collection(values, value, &collection);
    if (!is_collection && !value.type->has_elements)
        return cell_null();
    uint64_t size =
        is_collection ? collection_size(values, &collection) : value_length(values, &value);
    bool is_map = is_collection && collection.form == COLLECTION_MAP;
    g_string_printf(buffer, "%s %s", format_count((int64_t)size).text,
                    is_map ? (size == 1 ? "entry" : "entries")
                           : (size == 1 ? "element" : "elements"));
    return cell_text(buffer->str);
}

struct cell value_cell_or_id(struct values *values, struct value value,
                             const struct value_style *style, GString *buffer)
{
    struct cell cell;
    if (plain_cell(values, &value, style, buffer, &cell))
        return cell;
    if (value.kind != VALUE_OBJECT)
        return cell_null();
    g_string_assign(buffer, format_id(value.id, values_heap(values)->info.decimal_ids).text);
    return cell_text(buffer->str);
}
