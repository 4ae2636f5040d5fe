/* Values and users' text as people read them. Nothing here depends on the locale. */
#pragma once

#include "table/table.h"

/* Returned by value, so that format_bytes(n).text can stand in an argument list. */
struct formatted {
    char text[48];
};

struct formatted format_count(int64_t count); /* 12,345 */
struct formatted format_bytes(int64_t bytes); /* 1.2 MB, in powers of 1,024 */
struct formatted format_ms(double ms);        /* 310 us, 4.25 ms, 1.20 s */
struct formatted format_share(double share);  /* 12.3% */

/* "1.2 MB a second", or by the minute or hour if that is slow. */
struct formatted format_growth_rate(double bytes_per_second);

/* "@123" or "0x7b". */
struct formatted format_id(uint64_t id, bool decimal);

/* For long listings: each writes at most 22 bytes, does not end the string, and returns its end. */
char *format_put_integer(char *to, int64_t value);
char *format_put_id(char *to, uint64_t id, bool decimal);

/* "1 path" or "2,000 paths", for a short noun whose plural ends in s. */
struct formatted format_counted(int64_t count, const char *noun);

/* A cell that holds no text, in the manner of its column. */
struct formatted format_cell(enum column_kind kind, struct cell cell);

/* A column's heading for people. Free it. */
char *format_heading(const struct column *column);

/* Appends a number in full, as JSON and CSV have it. */
void format_append_exact(GString *out, struct cell number);

/* Whether a character would act on a terminal, or reorder text, instead of showing itself. */
bool format_is_control(gunichar c);

/* Appends text as valid UTF-8 on one line, with controls, direction overrides and bytes that
 * are not UTF-8 spelled out as \x1b or \u202e. */
void format_append_visible(GString *out, const char *text);

/* The same as a new string, with its middle left out if it is wider than `width` columns. */
char *format_visible(const char *text, size_t width);

/* The same for a qualified name, which loses its namespaces first: "…List<…Order>". */
char *format_name(const char *text, size_t width);

/* The terminal columns that visible text takes. */
size_t format_width(const char *text);

/* The longest start of visible text that fits in `width`. */
size_t format_bytes_within(const char *text, size_t width);
