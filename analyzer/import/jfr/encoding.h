/* How Flight Recorder writes numbers and strings. */
#pragma once

#include "analyzer/import/cursor.h"

/* Seven bits to a byte, least first, as in LEB128. But a ninth byte has eight bits, and ends it. */
static inline uint64_t jfr_read_number(struct cursor *in)
{
    uint64_t value = 0;
    size_t at = in->offset;

    for (unsigned shift = 0; G_LIKELY(at < in->size); shift += 7) {
        uint8_t byte = in->data[at++];
        if (byte < 0x80 || shift == 56) {
            in->offset = at;
            return value | (uint64_t)byte << shift;
        }
        value |= (uint64_t)(byte & 0x7f) << shift;
    }
    cursor_take(in, UINT64_MAX);
    return 0;
}

/* The byte that a string starts with. */
enum jfr_string_form {
    JFR_STRING_NULL,
    JFR_STRING_EMPTY,
    JFR_STRING_POOLED, /* the key of a constant follows */
    JFR_STRING_UTF8,
    JFR_STRING_UTF16,
    JFR_STRING_LATIN1,
};

void jfr_skip_string(struct cursor *in);

/* A new string in UTF-8, or NULL for a null or pooled one. A very long one is shortened. */
char *jfr_read_string(struct cursor *in);
