/* The special forms: their shapes, and the rewriting of the derived ones into the others. */
#pragma once

#include "value.h"

enum keyword {
    QUOTE,
    IF,
    DEFINE,
    SET,
    LAMBDA,
    BEGIN,
    AND,
    OR,
    LET,
    LET_STAR,
    COND,
    WHEN,
    UNLESS,
    NO_KEYWORD
};

void syntax_start(void);

/* Fails unless `list` is a proper list. */
size_t list_length(value list);

/* Which special form this is, if any. Fails if it has too few or too many parts. */
enum keyword keyword_of(value form);

/* One step from a derived form towards the core; NULL if the form is not derived. In the core,
 * `define` and `let` have their plain shapes: (define name value), (let ((name value)...) ...). */
value expand(value form);
