/* Text to values. */
#pragma once

#include "calls.h"

struct reader {
    const char *next;
    struct place place; /* of `next`; errors are reported there */
};

/* The next form, or NULL at the end of the text. */
value read_form(struct reader *reader);

/* The number that is all of `text`, or NULL. */
value parse_number(const char *text, size_t length);
