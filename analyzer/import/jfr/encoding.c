#include "analyzer/import/jfr/encoding.h"

#include "analyzer/import/cesu8.h"

/* No name comes near this. A command line may, and only its start is of use. */
#define MOST_CHARACTERS 8192

void jfr_skip_string(struct cursor *in)
{
    uint8_t form = cursor_u8(in);
    uint64_t length = form > JFR_STRING_EMPTY ? jfr_read_number(in) : 0;

    if (form == JFR_STRING_UTF8 || form == JFR_STRING_LATIN1)
        cursor_take(in, length);
    else if (form > JFR_STRING_LATIN1)
        cursor_take(in, UINT64_MAX);
    while (form == JFR_STRING_UTF16 && length-- > 0 && !in->overrun)
        jfr_read_number(in);
}

/* Each unit is encoded by itself, which for a surrogate pair gives CESU-8. */
static char *read_units(struct cursor *in, uint64_t length, bool wide)
{
    g_autoptr(GString) text = g_string_sized_new(MIN(length, MOST_CHARACTERS));

    for (uint64_t i = 0; i < length && !in->overrun; i++) {
        uint16_t unit = wide ? (uint16_t)jfr_read_number(in) : cursor_u8(in);
        if (i < MOST_CHARACTERS && unit < 0x80)
            g_string_append_c(text, (char)unit);
        else if (i < MOST_CHARACTERS)
            g_string_append_unichar(text, unit);
    }
    return cesu8_to_utf8((const uint8_t *)text->str, text->len);
}

char *jfr_read_string(struct cursor *in)
{
    struct cursor start = *in;
    uint8_t form = cursor_u8(in);

    if (form == JFR_STRING_UTF16 || form == JFR_STRING_LATIN1)
        return read_units(in, jfr_read_number(in), form == JFR_STRING_UTF16);
    if (form == JFR_STRING_UTF8) {
        uint64_t length = jfr_read_number(in);
        const uint8_t *bytes = cursor_take(in, length);
        return bytes ? cesu8_to_utf8(bytes, MIN(length, MOST_CHARACTERS)) : NULL;
    }
    *in = start;
    jfr_skip_string(in);
    return form == JFR_STRING_EMPTY ? g_strdup("") : NULL;
}
