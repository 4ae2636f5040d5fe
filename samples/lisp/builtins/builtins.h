/* The functions written in C. Each list ends with an entry that has no name. */
#pragma once

#include "../calls.h"

#define ANY SIZE_MAX

/* The caller has checked the number of arguments. */
#define BUILTIN_FUNCTION(name)                                  \
    static value name(value *arguments __attribute__((unused)), \
                      size_t count __attribute__((unused)))

extern const struct builtin number_builtins[], list_builtins[], text_builtins[],
    container_builtins[], collector_builtins[];

/* An integer from 0 to `most`. */
static inline size_t expect_size(value any, int64_t most)
{
    int64_t number = integer_of(expect(any, INTEGER));
    if (number < 0 || number > most)
        fail("%lld is out of range", (long long)number);
    return number;
}
