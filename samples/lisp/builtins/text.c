/* Strings, which are bytes and never change, and output. */
#include "builtins.h"

#include "../print.h"
#include "../read.h"

#include <stdlib.h>
#include <string.h>

BUILTIN_FUNCTION(length)
{
    return from_integer((int64_t)string_length(expect(arguments[0], STRING)));
}

BUILTIN_FUNCTION(append)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += string_length(expect(arguments[i], STRING));
    struct string *joined = new_string(NULL, total);
    char *end = joined->bytes;
    for (size_t i = 0; i < count; i++) {
        const struct string *piece = arguments[i];
        memcpy(end, piece->bytes, string_length(piece));
        end += string_length(piece);
    }
    return joined;
}

BUILTIN_FUNCTION(substring)
{
    const struct string *string = expect(arguments[0], STRING);
    size_t end = string_length(string);
    if (count == 3)
        end = expect_size(arguments[2], (int64_t)end);
    size_t start = expect_size(arguments[1], (int64_t)end);
    return new_string(string->bytes + start, end - start);
}

BUILTIN_FUNCTION(is_before)
{
    const struct string *a = expect(arguments[0], STRING), *b = expect(arguments[1], STRING);
    return from_bool(strcmp(a->bytes, b->bytes) < 0);
}

BUILTIN_FUNCTION(to_number)
{
    const struct string *string = expect(arguments[0], STRING);
    value number = parse_number(string->bytes, string_length(string));
    return number ? number : FALSE;
}

BUILTIN_FUNCTION(to_symbol)
{
    const struct string *string = expect(arguments[0], STRING);
    return intern(string->bytes, string_length(string));
}

static void print_all(FILE *out, value *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        print(out, items[i], PRINT_PLAIN);
}

/* What `print` would show, without the newline. */
BUILTIN_FUNCTION(to_string)
{
    char *bytes;
    size_t size;
    FILE *out = allocated(open_memstream(&bytes, &size));
    print_all(out, arguments, count);
    if (fclose(out) != 0)
        fail("out of memory");
    struct string *string = new_string(bytes, size);
    free(bytes);
    return string;
}

BUILTIN_FUNCTION(print_line)
{
    print_all(stdout, arguments, count);
    putchar('\n');
    return NOTHING;
}

BUILTIN_FUNCTION(write_line)
{
    print(stdout, arguments[0], PRINT_QUOTED);
    putchar('\n');
    return NOTHING;
}

BUILTIN_FUNCTION(raise_error)
{
    const struct string *message = to_string(arguments, count);
    current_call = current_call->caller;
    fail("%s", message->bytes);
}

const struct builtin text_builtins[] = {
    { BUILTIN, "string", to_string, 0, ANY },
    { BUILTIN, "string-length", length, 1, 1 },
    { BUILTIN, "string-append", append, 0, ANY },
    { BUILTIN, "substring", substring, 2, 3 },
    { BUILTIN, "string<?", is_before, 2, 2 },
    { BUILTIN, "string->number", to_number, 1, 1 },
    { BUILTIN, "string->symbol", to_symbol, 1, 1 },
    { BUILTIN, "print", print_line, 0, ANY },
    { BUILTIN, "write", write_line, 1, 1 },
    { BUILTIN, "error", raise_error, 1, ANY },
    { 0 },
};
