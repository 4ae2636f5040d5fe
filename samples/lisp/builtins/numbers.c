/* Arithmetic. Integers stay integers or fail; with one real among them, the result is real. */
#include "builtins.h"

#include <math.h>

static double real_of(value number)
{
    if (tag_of(number) == INTEGER)
        return (double)integer_of(number);
    if (tag_of(number) != REAL)
        fail_expecting("a number", number);
    return ((struct real *)number)->number;
}

static bool both_integers(value a, value b)
{
    return tag_of(a) == INTEGER && tag_of(b) == INTEGER;
}

static value checked_integer(__int128 number)
{
    if (number < INTEGER_MIN || number > INTEGER_MAX)
        fail("integer overflow");
    return from_integer((int64_t)number);
}

static inline value combine(char sign, value a, value b)
{
    if (both_integers(a, b)) {
        __int128 x = integer_of(a), y = integer_of(b);
        return checked_integer(sign == '+' ? x + y : sign == '-' ? x - y : x * y);
    }
    double x = real_of(a), y = real_of(b);
    return new_real(sign == '+' ? x + y : sign == '-' ? x - y : x * y);
}

/* With fewer than two arguments, `identity` stands first: (- 5) is (- 0 5). */
static inline value fold(char sign, int identity, value *arguments, size_t count)
{
    value result = count < 2 ? from_integer(identity) : arguments[0];
    for (size_t i = count < 2 ? 0 : 1; i < count; i++)
        result = combine(sign, result, arguments[i]);
    return result;
}

BUILTIN_FUNCTION(add)
{
    return fold('+', 0, arguments, count);
}

BUILTIN_FUNCTION(subtract)
{
    return fold('-', 0, arguments, count);
}

BUILTIN_FUNCTION(multiply)
{
    return fold('*', 1, arguments, count);
}

BUILTIN_FUNCTION(divide)
{
    return new_real(real_of(arguments[0]) / real_of(arguments[1]));
}

static int64_t expect_divisor(value any)
{
    if (expect(any, INTEGER) == from_integer(0))
        fail("division by zero");
    return integer_of(any);
}

BUILTIN_FUNCTION(integer_quotient)
{
    return checked_integer(integer_of(expect(arguments[0], INTEGER)) /
                           expect_divisor(arguments[1]));
}

BUILTIN_FUNCTION(integer_remainder)
{
    return from_integer(integer_of(expect(arguments[0], INTEGER)) % expect_divisor(arguments[1]));
}

BUILTIN_FUNCTION(square_root)
{
    return new_real(sqrt(real_of(arguments[0])));
}

BUILTIN_FUNCTION(round_down)
{
    if (tag_of(arguments[0]) == INTEGER)
        return arguments[0];
    double whole = floor(real_of(arguments[0]));
    if (!(fabs(whole) < 0x1p62))
        fail("%g does not fit an integer", whole);
    return from_integer((int64_t)whole);
}

#define COMPARISON(name, relation)                                                  \
    BUILTIN_FUNCTION(name)                                                          \
    {                                                                               \
        value a = arguments[0], b = arguments[1];                                   \
        return from_bool(both_integers(a, b) ? integer_of(a) relation integer_of(b) \
                                             : real_of(a) relation real_of(b));     \
    }

COMPARISON(same, ==)
COMPARISON(less, <)
COMPARISON(greater, >)
COMPARISON(at_most, <=)
COMPARISON(at_least, >=)

const struct builtin number_builtins[] = {
    { BUILTIN, "+", add, 0, ANY },
    { BUILTIN, "-", subtract, 1, ANY },
    { BUILTIN, "*", multiply, 0, ANY },
    { BUILTIN, "/", divide, 2, 2 },
    { BUILTIN, "quotient", integer_quotient, 2, 2 },
    { BUILTIN, "remainder", integer_remainder, 2, 2 },
    { BUILTIN, "sqrt", square_root, 1, 1 },
    { BUILTIN, "floor", round_down, 1, 1 },
    { BUILTIN, "=", same, 2, 2 },
    { BUILTIN, "<", less, 2, 2 },
    { BUILTIN, ">", greater, 2, 2 },
    { BUILTIN, "<=", at_most, 2, 2 },
    { BUILTIN, ">=", at_least, 2, 2 },
    { 0 },
};
