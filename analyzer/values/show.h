/* A value as one cell of a table. */
#pragma once

#include "analyzer/values/values.h"

/* How much of a text is shown, unless the user asks for more. */
#define CHARACTERS_FOR_PEOPLE 60
#define CHARACTERS_AS_DATA 1000

struct value_style {
    uint64_t text_limit;    /* characters of a text; the rest becomes an ellipsis */
    bool for_people;        /* texts stand in quotes, and null is spelled out */
    bool has_numeric_flags; /* true and false are 1 and 0, as in SQL */
    bool is_raw;            /* a collection is an object like any other */
};

/* Numbers stay numbers, and a box or an enum's constant is what it stands for. A collection or an
 * array gives its size, and any other object null. A text is put in `buffer`. */
struct cell value_cell(struct values *values, struct value value, const struct value_style *style,
                       GString *buffer);

/* The same, but any object that is neither a text nor a box gives its id. */
struct cell value_cell_or_id(struct values *values, struct value value,
                             const struct value_style *style, GString *buffer);

/* A new string with the first `limit` characters and an ellipsis, or NULL if there are no more. */
char *value_text_cut(const char *text, uint64_t limit);
