/* Reads a log as the lines that the program wrote, whatever has carried them since.
 *
 * It undoes Docker's JSON records, the records of Kubernetes (CRI), the prefixes of `docker logs
 * -t`, `docker compose logs`, `kubectl logs --prefix`, journalctl and syslog, and CRLF, a byte
 * order mark and UTF-16. A line that a carrier has split is joined again. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* It is valid until the next line is read. */
struct log_line {
    const char *text, *end; /* not terminated, and without its line end */
    bool is_cut;            /* the input ends inside it */
    const char *stamp;      /* the carrier's time as RFC 3339, not terminated; or NULL */
};

struct log_lines {
    const char *start, *at, *end;
    size_t number; /* of the latest line in the file, from 1 */
    char *converted;
    GString *joined;
};

/* The data must outlive the reader. */
struct log_lines log_lines_over(const uint8_t *data, size_t size);
void log_lines_clear(struct log_lines *lines);

/* False at the end of the input. */
bool log_lines_next(struct log_lines *lines, struct log_line *line);

/* How far the reader has come, for read_pace_note. */
static inline size_t log_lines_offset(const struct log_lines *lines)
{
    return lines->converted ? 0 : (size_t)(lines->at - lines->start);
}

/* Reads a time such as 2024-05-17T09:30:00.123+0200, also with a decimal comma, a colon in its
 * zone, or Z. Gives where it ends, or NULL if the text does not start with one. */
const char *log_read_time(const char *text, const char *end, int64_t *unix_ns);

typedef struct log_lines LogLines; /* for g_auto(LogLines) */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LogLines, log_lines_clear)
