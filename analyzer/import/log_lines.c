#include "analyzer/import/log_lines.h"

#include <string.h>

#include "analyzer/import/input.h"

/* No carrier's prefix is longer. */
#define MOST_PREFIX_BYTES 200

/* A unit that is no character becomes a question mark: the lines that matter are ASCII. */
static char *narrow_utf16(const uint8_t *data, size_t units)
{
    int low = data[0] == 0xff ? 0 : 1;
    char *text = g_malloc(units);

    for (size_t i = 1; i < units; i++) {
        const uint8_t *unit = data + 2 * i;
        text[i - 1] = unit[1 - low] == 0 && unit[low] < 0x80 ? (char)unit[low] : '?';
    }
    return text;
}

struct log_lines log_lines_over(const uint8_t *data, size_t size)
{
    struct log_lines lines = { .start = (const char *)data, .joined = g_string_new(NULL) };

    if (input_is_utf16(data, size)) {
        lines.start = lines.converted = narrow_utf16(data, size / 2);
        size = size / 2 - 1;
    }
    lines.at = lines.start;
    lines.end = lines.start + size;
    return lines;
}

void log_lines_clear(struct log_lines *lines)
{
    g_clear_pointer(&lines->converted, g_free);
    if (lines->joined)
        g_string_free(g_steal_pointer(&lines->joined), true);
}

/* In the form, 9 stands for any digit. */
static bool has_form(const char *text, const char *end, const char *form)
{
    for (; *form; form++, text++) {
        if (text == end || (*form == '9' ? !g_ascii_isdigit(*text) : *text != *form))
            return false;
    }
    return true;
}

static int64_t two_digits(const char *text)
{
    return (text[0] - '0') * 10 + text[1] - '0';
}

/* A year that starts in March has its leap day last. */
static int64_t days_since_1970(int64_t year, int64_t month, int64_t day)
{
    year -= month <= 2;
    int64_t day_of_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    return year * 365 + year / 4 - year / 100 + year / 400 + day_of_year - 719468;
}

const char *log_read_time(const char *text, const char *end, int64_t *unix_ns)
{
    if (!has_form(text, end, "9999-99-99T99:99:99"))
        return NULL;
    int64_t year = two_digits(text) * 100 + two_digits(text + 2), fraction_ns = 0;
    int64_t seconds = days_since_1970(year, two_digits(text + 5), two_digits(text + 8)) * 86400 +
                      two_digits(text + 11) * 3600 + two_digits(text + 14) * 60 +
                      two_digits(text + 17);
    if (year < 1971 || year > 2200)
        return NULL;

    text += strlen("9999-99-99T99:99:99");
    if (text < end && (*text == '.' || *text == ',')) {
        for (int64_t unit = 100000000; ++text < end && g_ascii_isdigit(*text); unit /= 10)
            fraction_ns += (*text - '0') * unit;
    }
    if (text < end && (*text == '+' || *text == '-')) {
        bool has_colon = has_form(text + 1, end, "99:99");
        if (!has_colon && !has_form(text + 1, end, "9999"))
            return NULL;
        int64_t zone = two_digits(text + 1) * 3600 + two_digits(text + 3 + has_colon) * 60;
        seconds += *text == '+' ? -zone : zone;
        text += 5 + has_colon;
    } else if (text < end && *text == 'Z') {
        text++;
    }
    *unix_ns = seconds * 1000000000 + fraction_ns;
    return text;
}

static bool skip(struct log_line *line, const char *form)
{
    bool found = has_form(line->text, line->end, form);
    line->text += found ? strlen(form) : 0;
    return found;
}

static bool skip_through(struct log_line *line, const char *mark)
{
    size_t size = MIN(line->end - line->text, MOST_PREFIX_BYTES);
    const char *found = memmem(line->text, size, mark, strlen(mark));
    line->text = found ? found + strlen(mark) : line->text;
    return found;
}

/* Appends the rest of a JSON string, and moves the line's start past it. */
static void append_unescaped(GString *out, struct log_line *line)
{
    while (line->text < line->end && *line->text != '"') {
        const char *plain = line->text;
        while (line->text < line->end && *line->text != '"' && *line->text != '\\')
            line->text++;
        g_string_append_len(out, plain, line->text - plain);
        if (!skip(line, "\\") || line->text == line->end)
            return;

        char code = *line->text++;
        if (code == 'u' && line->end - line->text >= 4) {
            gunichar unit = 0;
            for (int i = 0; i < 4; i++)
                unit = unit * 16 + (g_ascii_xdigit_value(*line->text++) & 15);
            g_string_append_unichar(out, g_unichar_validate(unit) ? unit : '?');
        } else {
            g_string_append_c(out, code == 'n'   ? '\n'
                                   : code == 'r' ? '\r'
                                   : code == 't' ? '\t'
                                                 : code);
        }
    }
}

/* "web-1  | ", from docker compose. */
static void skip_service(struct log_line *line)
{
    const char *at = line->text, *end = MIN(line->end, at + MOST_PREFIX_BYTES);

    while (at < end && (g_ascii_isalnum(*at) || *at == '-' || *at == '_' || *at == '.'))
        at++;
    const char *name_end = at;
    while (at < end && *at == ' ')
        at++;
    if (name_end > line->text && at > name_end && has_form(at, line->end, "| "))
        line->text = at + 2;
}

/* "host java[123]: ", which follows the time in journalctl's and syslog's lines. */
static void skip_host_and_unit(struct log_line *line)
{
    struct log_line rest = *line;

    if (rest.text == rest.end || !g_ascii_isalnum(*rest.text) || !skip_through(&rest, " "))
        return;
    const char *unit = rest.text;
    if (unit < rest.end && *unit != '[' && skip_through(&rest, " ") && rest.text - unit > 4 &&
        has_form(rest.text - 4, rest.end, "9]: "))
        line->text = rest.text;
}

enum piece { PIECE_WHOLE, PIECE_PARTIAL };

static enum piece strip_prefixes(struct log_line *line)
{
    int64_t unix_ns;

    if (*line->text == '[') {
        if (has_form(line->text, line->end, "[pod/"))
            skip_through(line, "] ");
    } else if (g_ascii_isalpha(*line->text)) {
        if (line->end - line->text > 16 && line->text[3] == ' ' &&
            has_form(line->text + 5, line->end, "9 99:99:99 ")) {
            line->text += 16;
            skip_host_and_unit(line);
            return PIECE_WHOLE;
        }
        skip_service(line);
    }

    /* JDK 8's own dates are followed by a colon. */
    const char *after = log_read_time(line->text, line->end, &unix_ns);
    if (!after || after == line->end || *after != ' ')
        return PIECE_WHOLE;
    line->stamp = line->text;
    line->text = after + 1;
    if (skip(line, "stdout P ") || skip(line, "stderr P "))
        return PIECE_PARTIAL;
    if (!skip(line, "stdout F ") && !skip(line, "stderr F "))
        skip_host_and_unit(line);
    return PIECE_WHOLE;
}

static void find_line_end(struct log_lines *lines, struct log_line *line)
{
    const char *newline = memchr(lines->at, '\n', lines->end - lines->at);

    *line = (struct log_line){ lines->at, newline ? newline : lines->end, !newline, NULL };
    lines->at = newline ? newline + 1 : lines->end;
    lines->number++;
}

static void take_raw_line(struct log_lines *lines, struct log_line *line)
{
    find_line_end(lines, line);
    /* A file that is truncated while the program writes it, as by logrotate, starts with zeros. */
    while (line->text < line->end && *line->text == '\0')
        line->text++;
    skip(line, "\xef\xbb\xbf");
}

/* Appends the text of one of Docker's records. Only a line's last record ends in a newline. */
static enum piece take_docker_record(GString *joined, struct log_line *line)
{
    append_unescaped(joined, line);
    if (skip_through(line, "\"time\":\""))
        line->stamp = line->text;
    line->text = line->end;
    if (joined->len == 0 || joined->str[joined->len - 1] != '\n')
        return PIECE_PARTIAL;
    g_string_truncate(joined, joined->len - 1);
    line->is_cut = false;
    return PIECE_WHOLE;
}

bool log_lines_next(struct log_lines *lines, struct log_line *line)
{
    GString *joined = lines->joined;
    enum piece piece = PIECE_PARTIAL;

    if (lines->at == lines->end)
        return false;
    joined->len = 0;
    /* No carrier's prefix starts like the commonest lines of a log. */
    if (lines->end - lines->at > 1 && lines->at[0] == '[' && g_ascii_isdigit(lines->at[1])) {
        find_line_end(lines, line);
        piece = PIECE_WHOLE;
    }
    while (piece == PIECE_PARTIAL && lines->at < lines->end) {
        take_raw_line(lines, line);
        piece = line->text == line->end     ? PIECE_WHOLE
                : skip(line, "{\"log\":\"") ? take_docker_record(joined, line)
                                            : strip_prefixes(line);
        if (piece == PIECE_PARTIAL || joined->len > 0)
            g_string_append_len(joined, line->text, line->end - line->text);
    }
    line->is_cut |= piece == PIECE_PARTIAL;
    if (joined->len > 0) {
        line->text = joined->str;
        line->end = joined->str + joined->len;
    }
    while (line->end > line->text && line->end[-1] == '\r')
        line->end--;
    return true;
}
