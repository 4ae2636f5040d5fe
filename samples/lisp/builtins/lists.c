/* Pairs, equality and the tests of what a value is. */
#include "builtins.h"

#include "../eval.h"
#include "../syntax.h"

BUILTIN_FUNCTION(make_pair)
{
    return cons(arguments[0], arguments[1]);
}

BUILTIN_FUNCTION(head)
{
    return car(expect(arguments[0], PAIR));
}

BUILTIN_FUNCTION(tail)
{
    return cdr(expect(arguments[0], PAIR));
}

BUILTIN_FUNCTION(make_list)
{
    return list_of(arguments, count);
}

BUILTIN_FUNCTION(length)
{
    return from_integer((int64_t)list_length(arguments[0]));
}

BUILTIN_FUNCTION(reverse_list)
{
    return reverse(arguments[0]);
}

BUILTIN_FUNCTION(apply_function)
{
    return apply(arguments[0], arguments[1]);
}

BUILTIN_FUNCTION(is_identical)
{
    return from_bool(arguments[0] == arguments[1]);
}

BUILTIN_FUNCTION(is_equal)
{
    return from_bool(equal(arguments[0], arguments[1]));
}

#define PREDICATE(name, test)    \
    BUILTIN_FUNCTION(name)       \
    {                            \
        value it = arguments[0]; \
        return from_bool(test);  \
    }

PREDICATE(is_false, it == FALSE)
PREDICATE(is_null, it == NIL)
PREDICATE(is_pair, tag_of(it) == PAIR)
PREDICATE(is_number, tag_of(it) == INTEGER || tag_of(it) == REAL)
PREDICATE(is_symbol, tag_of(it) == SYMBOL)
PREDICATE(is_string, tag_of(it) == STRING)
PREDICATE(is_vector, tag_of(it) == VECTOR)

const struct builtin list_builtins[] = {
    { BUILTIN, "cons", make_pair, 2, 2 },
    { BUILTIN, "car", head, 1, 1 },
    { BUILTIN, "cdr", tail, 1, 1 },
    { BUILTIN, "list", make_list, 0, ANY },
    { BUILTIN, "length", length, 1, 1 },
    { BUILTIN, "reverse", reverse_list, 1, 1 },
    { BUILTIN, "apply", apply_function, 2, 2 },
    { BUILTIN, "eq?", is_identical, 2, 2 },
    { BUILTIN, "equal?", is_equal, 2, 2 },
    { BUILTIN, "not", is_false, 1, 1 },
    { BUILTIN, "null?", is_null, 1, 1 },
    { BUILTIN, "pair?", is_pair, 1, 1 },
    { BUILTIN, "number?", is_number, 1, 1 },
    { BUILTIN, "symbol?", is_symbol, 1, 1 },
    { BUILTIN, "string?", is_string, 1, 1 },
    { BUILTIN, "vector?", is_vector, 1, 1 },
    { 0 },
};
