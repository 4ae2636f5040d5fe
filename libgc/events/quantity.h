/* Sizes and durations as people type them, in any locale and with nothing but libc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct quantity_unit {
    const char *names; /* in lower case, each followed by a space */
    uint64_t factor;
};

/* Folds case by hand: in a Turkish locale, tolower does not make "MiB" into "mib". */
static inline bool quantity_unit_matches(const char *names, const char *text, size_t length)
{
    for (; *names; names = strchr(names, ' ') + 1) {
        size_t i = 0;
        while (i < length && names[i] != ' ' &&
               names[i] == (text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i]))
            i++;
        if (i == length && names[i] == ' ')
            return true;
    }
    return false;
}

/* Reads "NUMBER[.FRACTION] UNIT", rounding down. A comma is refused: "1,500" has two readings. */
static inline bool quantity_parse(const char *text, const struct quantity_unit *units,
                                  uint64_t *value)
{
    unsigned __int128 digits = 0, divisor = 1;
    bool seen_digit = false, seen_point = false;

    for (text += strspn(text, " \t");; text++) {
        if (*text == '.' && !seen_point) {
            seen_point = true;
        } else if (*text < '0' || *text > '9') {
            break;
        } else {
            seen_digit = true;
            if (divisor >= 1000000000000)
                continue;
            digits = digits * 10 + (unsigned)(*text - '0');
            divisor *= seen_point ? 10 : 1;
            if (digits / divisor > UINT64_MAX)
                return false;
        }
    }
    text += strspn(text, " \t");
    size_t length = strcspn(text, " \t\r\n");
    if (!seen_digit || text[length + strspn(text + length, " \t\r\n")])
        return false;

    while (units->names && !quantity_unit_matches(units->names, text, length))
        units++;
    if (!units->names && digits == 0 && length == 0) {
        *value = 0;
        return true;
    }
    if (!units->names || digits / divisor >= INT64_MAX / units->factor)
        return false;
    *value = (uint64_t)(digits * units->factor / divisor);
    return true;
}

/* "85000", "512mb", "0.5G", "64 KiB": every unit is a power of 1,024. Below 2^63. */
static inline bool quantity_parse_bytes(const char *text, uint64_t *bytes)
{
    static const struct quantity_unit units[] = {
        { " b byte bytes ", 1 },        { "k kb ki kib ", 1ull << 10 },
        { "m mb mi mib ", 1ull << 20 }, { "g gb gi gib ", 1ull << 30 },
        { "t tb ti tib ", 1ull << 40 }, { NULL, 0 },
    };
    return quantity_parse(text, units, bytes);
}

/* "5ms", "1.5 s", "2min". A bare number other than 0 is refused, since it could be either of the
 * first two. Below 2^63. */
static inline bool quantity_parse_duration(const char *text, uint64_t *ns)
{
    static const struct quantity_unit units[] = {
        { "ns nsec ", 1 },
        { "us usec \u00b5s \u03bcs ", 1000 },
        { "ms msec ", 1000000 },
        { "s sec secs second seconds ", 1000000000 },
        { "m min mins minute minutes ", 60000000000 },
        { "h hr hour hours ", 3600000000000 },
        { "d day days ", 86400000000000 },
        { NULL, 0 },
    };
    return quantity_parse(text, units, ns);
}
