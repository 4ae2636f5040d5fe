#include "table/format.h"

#include <math.h>
#include <string.h>

static uint64_t magnitude_of(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* Writes backwards from `end` and returns the start. Whole tables pass through here, and printf
 * would take most of their time. */
static char *put_integer(char *end, int64_t value, bool grouped)
{
    uint64_t rest = magnitude_of(value);
    unsigned digits = 0;
    do {
        if (grouped && digits > 0 && digits % 3 == 0)
            *--end = ',';
        *--end = (char)('0' + rest % 10);
        digits++;
    } while (rest /= 10);
    if (value < 0)
        *--end = '-';
    return end;
}

static struct formatted format_integer(int64_t value, bool grouped)
{
    char buffer[32] = "";
    struct formatted result;
    g_strlcpy(result.text, put_integer(buffer + sizeof buffer - 1, value, grouped),
              sizeof result.text);
    return result;
}

static struct formatted format_with_unit(const char *pattern, double value, const char *unit)
{
    struct formatted result;
    g_ascii_formatd(result.text, sizeof result.text - 8, pattern, value);
    g_strlcat(result.text, unit, sizeof result.text);
    return result;
}

struct formatted format_count(int64_t count)
{
    return format_integer(count, true);
}

char *format_put_integer(char *to, int64_t value)
{
    uint64_t rest = magnitude_of(value);
    char *end = to + (value < 0) + 1;

    *to = '-';
    for (uint64_t power = 10; power <= rest && end - to < 19 + (value < 0); power *= 10)
        end++;
    char *digit = end;
    do
        *--digit = (char)('0' + rest % 10);
    while (rest /= 10);
    return end;
}

char *format_put_id(char *to, uint64_t id, bool decimal)
{
    if (decimal && id > INT64_MAX)
        return to + g_snprintf(to, 22, "@%" G_GUINT64_FORMAT, id);
    *to++ = decimal ? '@' : '0';
    if (decimal)
        return format_put_integer(to, (int64_t)id);
    *to++ = 'x';
    for (int shift = (int)(g_bit_storage(id) - 1) / 4 * 4; shift >= 0; shift -= 4)
        *to++ = "0123456789abcdef"[id >> shift & 15];
    return to;
}

struct formatted format_id(uint64_t id, bool decimal)
{
    struct formatted result;
    *format_put_id(result.text, id, decimal) = '\0';
    return result;
}

struct formatted format_counted(int64_t count, const char *noun)
{
    struct formatted result;
    g_snprintf(result.text, sizeof result.text, "%s %s%s", format_count(count).text, noun,
               count == 1 ? "" : "s");
    return result;
}

struct formatted format_bytes(int64_t bytes)
{
    static const char *const units[] = { " KB", " MB", " GB", " TB", " PB", " EB" };
    if (magnitude_of(bytes) < 1024) {
        struct formatted result = format_integer(bytes, false);
        g_strlcat(result.text, " B", sizeof result.text);
        return result;
    }
    double value = (double)bytes / 1024;
    size_t unit = 0;
    for (; fabs(value) >= 1023.95 && unit + 1 < G_N_ELEMENTS(units); unit++)
        value /= 1024;
    return format_with_unit("%.1f", value, units[unit]);
}

static struct formatted format_three_digits(double value, const char *unit)
{
    double size = fabs(value);
    return format_with_unit(size < 9.995 ? "%.2f" : size < 99.95 ? "%.1f" : "%.0f", value, unit);
}

struct formatted format_growth_rate(double bytes_per_second)
{
    static const struct {
        double seconds;
        const char *name;
    } units[] = { { 1, " a second" }, { 60, " a minute" }, { 3600, " an hour" } };
    size_t unit = 0;
    while (unit + 1 < G_N_ELEMENTS(units) && bytes_per_second * units[unit].seconds < 1 << 20)
        unit++;
    struct formatted result =
        format_bytes(cell_whole(bytes_per_second * units[unit].seconds).integer);
    g_strlcat(result.text, units[unit].name, sizeof result.text);
    return result;
}

struct formatted format_ms(double ms)
{
    if (ms == 0)
        return (struct formatted){ "0 ms" };
    if (fabs(ms) < 0.9995)
        return format_three_digits(ms * 1000, " us");
    return fabs(ms) < 999.5 ? format_three_digits(ms, " ms") : format_three_digits(ms / 1000, " s");
}

struct formatted format_share(double share)
{
    if (share > 0 && share < 0.0005)
        return (struct formatted){ "<0.1%" };
    return format_with_unit("%.1f", share * 100, "%");
}

static struct formatted with_sign(int64_t value, struct formatted plain)
{
    struct formatted result = { "+" };
    g_strlcat(result.text, plain.text, sizeof result.text);
    return value > 0 ? result : plain;
}

static int64_t whole_number(struct cell cell)
{
    return cell.kind == CELL_INTEGER ? cell.integer : llround(CLAMP(cell.real, -9.2e18, 9.2e18));
}

/* With the fewest digits that read back as the same number. */
static struct formatted format_exact_real(double value)
{
    static const char *const formats[] = { "%.15g", "%.16g", "%.17g" };
    struct formatted result;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_ascii_formatd(result.text, sizeof result.text, formats[i], value);
        if (g_ascii_strtod(result.text, NULL) == value)
            break;
    }
    return result;
}

struct formatted format_cell(enum column_kind kind, struct cell cell)
{
    if (cell.kind != CELL_INTEGER && cell.kind != CELL_REAL)
        return (struct formatted){ "-" };

    int64_t whole = whole_number(cell);
    switch (kind) {
    case COLUMN_ID:
        return format_id((uint64_t)whole, false);
    case COLUMN_COUNT:
        return format_count(whole);
    case COLUMN_BYTES:
        return format_bytes(whole);
    case COLUMN_COUNT_DELTA:
        return with_sign(whole, format_count(whole));
    case COLUMN_BYTES_DELTA:
        return with_sign(whole, format_bytes(whole));
    case COLUMN_MS:
        return format_ms(cell_number(cell));
    case COLUMN_TIME_MS:
        return format_with_unit("%.3f", cell_number(cell) / 1000, " s");
    case COLUMN_SHARE:
        return format_share(cell_number(cell));
    case COLUMN_FLAG:
        return whole ? (struct formatted){ "yes" } : (struct formatted){ "no" };
    default:
        return cell.kind == CELL_INTEGER ? format_integer(whole, false)
               : cell.is_exact           ? format_exact_real(cell.real)
                                         : format_with_unit("%.10g", cell.real, "");
    }
}

char *format_heading(const struct column *column)
{
    if (column->heading)
        return g_strdup(column->heading);

    char *heading = g_strdup(column->name);
    if (g_str_has_suffix(heading, "_bytes") || g_str_has_suffix(heading, "_ms"))
        *strrchr(heading, '_') = '\0';
    return g_strdelimit(heading, "_", ' ');
}

/* Fifteen significant digits, without an exponent. printf would take a quarter of a whole table's
 * time, so it gets only the extremes and what is too near a tie to round here. */
static bool append_decimal(GString *out, double value)
{
    long double scale = 1, size = fabs(value);
    int decimals = 0;
    if (size < 1e-12 || size >= 1e14)
        return false;
    for (; size * scale < 1e14; decimals++)
        scale *= 10;
    int64_t digits = (int64_t)(size * scale + 0.5L);
    if (fabsl(size * scale - digits) > 0.499)
        return false;
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;

    char buffer[40], *end = buffer + sizeof buffer, *start = put_integer(end, digits, false);
    while (end - start <= decimals)
        *--start = '0';
    if (value < 0)
        *--start = '-';
    g_string_append_len(out, start, end - start - decimals);
    if (decimals)
        g_string_append_len(g_string_append_c(out, '.'), end - decimals, decimals);
    return true;
}

void format_append_exact(GString *out, struct cell number)
{
    char buffer[G_ASCII_DTOSTR_BUF_SIZE], *end = buffer + sizeof buffer;
    if (number.kind == CELL_INTEGER) {
        char *start = put_integer(end, number.integer, false);
        g_string_append_len(out, start, end - start);
    } else if (number.is_exact) {
        g_string_append(out, format_exact_real(number.real).text);
    } else if (!append_decimal(out, number.real)) {
        g_string_append(out, g_ascii_formatd(buffer, sizeof buffer, "%.15g", number.real));
    }
}
