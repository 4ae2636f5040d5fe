#include "read.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char delimiters[] = " \t\r\n\f\v()\";'";

/* Steps over spaces and comments, and returns the character after them. */
static char peek(struct reader *reader)
{
    for (;; reader->next++) {
        if (*reader->next == ';')
            reader->next += strcspn(reader->next, "\n");
        if (!isspace((unsigned char)*reader->next))
            return *reader->next;
        reader->place.line += *reader->next == '\n';
    }
}

static value cons_at(uint32_t line, value head, value tail)
{
    value pair = cons(head, tail);
    pair_of(pair)->line = line;
    return pair;
}

static value read_needed(struct reader *reader, const char *after)
{
    if (peek(reader) == '\0' || peek(reader) == ')')
        fail("nothing follows the %s", after);
    return read_form(reader);
}

static value read_list(struct reader *reader)
{
    uint32_t first_line = reader->place.line;
    value reversed = NIL, list = NIL;
    while (peek(reader) != ')') {
        if (*reader->next == '\0') {
            reader->place.line = first_line;
            fail("this ( is never closed");
        }
        if (list != NIL)
            fail("only one form may follow a dot");
        if (*reader->next == '.' && strchr(delimiters, reader->next[1]) && reversed != NIL) {
            reader->next++;
            list = read_needed(reader, "dot");
        } else {
            uint32_t line = reversed == NIL ? first_line : reader->place.line;
            reversed = cons_at(line, read_form(reader), reversed);
        }
    }
    reader->next++;
    for (; reversed != NIL; reversed = cdr(reversed))
        list = cons_at(pair_of(reversed)->line, car(reversed), list);
    return list;
}

static char unescape(char letter)
{
    if (!strchr("nt\"\\", letter))
        fail("\\%c is not an escape; those are \\n, \\t, \\\" and \\\\", letter);
    return letter == 'n' ? '\n' : letter == 't' ? '\t' : letter;
}

static value read_string(struct reader *reader)
{
    size_t length = 0;
    for (const char *scan = reader->next; *scan != '"'; scan++, length++) {
        scan += *scan == '\\';
        if (*scan == '\0')
            fail("this string is never closed");
    }
    struct string *string = new_string(NULL, length);
    for (size_t i = 0; i < length; i++) {
        char byte = *reader->next++;
        reader->place.line += byte == '\n';
        string->bytes[i] = byte == '\\' ? unescape(*reader->next++) : byte;
    }
    reader->next++;
    return string;
}

value parse_number(const char *text, size_t length)
{
    if (length == 0 || strspn(text, "0123456789+-.eE") < length)
        return NULL;
    char *end;
    long long integer = strtoll(text, &end, 10);
    if (end == text + length) {
        if (integer < INTEGER_MIN || integer > INTEGER_MAX)
            fail("%.*s is too large for an integer", (int)length, text);
        return from_integer(integer);
    }
    double real = strtod(text, &end);
    return end == text + length ? new_real(real) : NULL;
}

static value read_atom(struct reader *reader)
{
    const char *text = reader->next;
    size_t length = strcspn(text, delimiters);
    reader->next += length;
    if (text[0] == '#') {
        if (length != 2 || (text[1] != 't' && text[1] != 'f'))
            fail("%.*s is neither #t nor #f", (int)length, text);
        return from_bool(text[1] == 't');
    }
    value number = parse_number(text, length);
    return number ? number : intern(text, length);
}

value read_form(struct reader *reader)
{
    check_stack();
    switch (peek(reader)) {
    case '\0':
        return NULL;
    case ')':
        fail("this ) closes nothing");
    case '(':
        reader->next++;
        return read_list(reader);
    case '"':
        reader->next++;
        return read_string(reader);
    case '\'':
        reader->next++;
        return cons(intern("quote", 5), cons(read_needed(reader, "quote"), NIL));
    default:
        return read_atom(reader);
    }
}
