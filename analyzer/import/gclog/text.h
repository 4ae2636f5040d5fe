/* Reads the words and figures of one line of a log. Each take_ function moves past what it reads,
 * and leaves the text alone if it returns false. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)

/* No size or time in a log is larger, so sums of a few cannot overflow. */
#define GREATEST_IN_LOG (INT64_C(1) << 58)

struct text {
    const char *at, *end;
};

static inline size_t text_size(struct text text)
{
    return (size_t)(text.end - text.at);
}

static inline char text_first(struct text text)
{
    return text.at < text.end ? *text.at : '\0';
}

static inline bool text_starts(struct text text, const char *words)
{
    return text_size(text) >= strlen(words) && memcmp(text.at, words, strlen(words)) == 0;
}

static inline bool text_ends(struct text text, const char *words)
{
    return text_size(text) >= strlen(words) &&
           memcmp(text.end - strlen(words), words, strlen(words)) == 0;
}

static inline bool text_is(struct text text, const char *words)
{
    return text_size(text) == strlen(words) && text_starts(text, words);
}

static inline const char *text_find(struct text text, const char *words)
{
    /* Lines are so short that memmem would spend most of its time in getting ready. */
    while ((text.at = memchr(text.at, words[0], text_size(text))) && !text_starts(text, words))
        text.at++;
    return text.at;
}

static inline bool take_words(struct text *text, const char *words)
{
    bool found = text_starts(*text, words);
    text->at += found ? strlen(words) : 0;
    return found;
}

static inline bool take_through(struct text *text, const char *words)
{
    const char *found = text_find(*text, words);
    text->at = found ? found + strlen(words) : text->at;
    return found;
}

static inline size_t take_spaces(struct text *text)
{
    const char *start = text->at;
    while (text_first(*text) == ' ')
        text->at++;
    return (size_t)(text->at - start);
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* A figure as the log has it: `digits` with `decimals` of them behind the point or comma. */
struct decimal {
    uint64_t digits;
    unsigned decimals;
};

static inline bool take_decimal(struct text *text, struct decimal *number)
{
    const char *at = text->at;

    *number = (struct decimal){ 0 };
    for (; at < text->end && is_digit(*at); at++)
        number->digits = number->digits * 10 + (uint64_t)(*at - '0');
    if (at == text->at)
        return false;
    if (text->end - at > 1 && (*at == '.' || *at == ',') && is_digit(at[1])) {
        for (at++; at < text->end && is_digit(*at); at++, number->decimals++)
            number->digits = number->digits * 10 + (uint64_t)(*at - '0');
    }
    if (at - text->at > 19)
        return false;
    text->at = at;
    return true;
}

static inline int64_t decimal_times(struct decimal number, int64_t unit)
{
    uint64_t exact;
    if (number.decimals == 0 && !__builtin_mul_overflow(number.digits, (uint64_t)unit, &exact))
        return (int64_t)MIN(exact, (uint64_t)GREATEST_IN_LOG);

    double divisor = 1;
    for (unsigned i = 0; i < number.decimals; i++)
        divisor *= 10;
    double value = (double)number.digits * ((double)unit / divisor) + 0.5;
    return value < (double)GREATEST_IN_LOG ? (int64_t)value : GREATEST_IN_LOG;
}

static inline bool take_scaled(struct text *text, int64_t unit, int64_t *value)
{
    struct decimal number;
    if (!take_decimal(text, &number))
        return false;
    *value = decimal_times(number, unit);
    return true;
}

static inline bool take_count(struct text *text, int64_t *count)
{
    return take_scaled(text, 1, count);
}

/* "512K", "1.5G" or "0.0B". */
static inline bool take_bytes(struct text *text, int64_t *bytes)
{
    struct text rest = *text;
    struct decimal number;
    if (!take_decimal(&rest, &number))
        return false;

    char unit = text_first(rest);
    int shift = unit == 'K' ? 10 : unit == 'M' ? 20 : unit == 'G' ? 30 : unit == 'T' ? 40 : 0;
    if (shift == 0 && unit != 'B')
        return false;
    *bytes = decimal_times(number, INT64_C(1) << shift);
    text->at = rest.at + 1;
    return true;
}

/* "3.124ms", "0.018s", "5099 ns", "0.0157 secs" or "0.0117 seconds". */
static inline bool take_duration(struct text *text, int64_t *ns)
{
    struct text rest = *text;
    struct decimal number;
    if (!take_decimal(&rest, &number))
        return false;

    take_words(&rest, " ");
    int64_t unit = take_words(&rest, "ms")   ? NS_PER_MS
                   : take_words(&rest, "ns") ? 1
                   : take_words(&rest, "seconds") || take_words(&rest, "secs") ||
                           take_words(&rest, "sec") || take_words(&rest, "s")
                       ? NS_PER_SECOND
                       : 0;
    if (unit == 0)
        return false;
    *ns = decimal_times(number, unit);
    *text = rest;
    return true;
}

/* Takes "(System.gc())", and gives what is inside the outer brackets. */
static inline bool take_bracketed(struct text *text, struct text *inside)
{
    int depth = 0;

    if (text_first(*text) != '(')
        return false;
    for (const char *at = text->at; at < text->end; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth == 0) {
            *inside = (struct text){ text->at + 1, at };
            text->at = at + 1;
            return true;
        }
    }
    return false;
}
