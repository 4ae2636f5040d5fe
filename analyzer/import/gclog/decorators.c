/* The decorators of unified logging. HotSpot writes those that were asked for in this order: time,
 * utctime, uptime, timemillis, uptimemillis, timenanos, uptimenanos, hostname, pid, tid, level and
 * tags. It pads each with spaces to the widest that it has written. */
#include "analyzer/import/gclog/unified.h"

/* Milliseconds since 1970 have been more than this since 2001, and no uptime is. */
#define LEAST_DATE_MS UINT64_C(1000000000000)
#define GREATEST_DATE_MS UINT64_C(7000000000000)

struct unified_line unified_split(struct text text, size_t likely_width)
{
    struct unified_line line = { { text.at, text.at }, text, UNRECORDED };
    struct text *message = &line.message;

    if (likely_width > 0 && likely_width < text_size(text) && *text.at == '[' &&
        text_starts((struct text){ text.at + likely_width - 1, text.end }, "] GC("))
        line.decorators.end = message->at = text.at + likely_width;
    while (text_first(*message) == '[' && take_through(message, "]"))
        line.decorators.end = message->at;
    take_words(message, " ");

    struct text rest = *message;
    int64_t number;
    if (take_words(&rest, "GC(") && take_count(&rest, &number) && take_words(&rest, ")")) {
        take_words(&rest, " ");
        line.number = number;
        *message = rest;
    }
    return line;
}

struct log_time unified_time(struct text decorators, int64_t *pid)
{
    struct log_time time = NO_LOG_TIME;
    int64_t first_id = 0;

    while (take_words(&decorators, "][") || take_words(&decorators, "[") ||
           take_through(&decorators, "[")) {
        struct decimal number;
        const char *start = decorators.at;
        if (text_starts(decorators, "info]") || text_starts(decorators, "info "))
            break;
        if (!take_decimal(&decorators, &number))
            continue;
        if (text_first(decorators) == '-') {
            log_read_time(start, decorators.end, &time.unix_ns);
        } else if (take_words(&decorators, "s")) {
            time.uptime_ns = decimal_times(number, NS_PER_SECOND);
        } else if (take_words(&decorators, "ms")) {
            if (number.digits < LEAST_DATE_MS)
                time.uptime_ns = decimal_times(number, NS_PER_MS);
            else if (number.digits < GREATEST_DATE_MS)
                time.unix_ns = (int64_t)number.digits * NS_PER_MS;
        } else if (take_words(&decorators, "ns")) {
            /* Alone, this is timenanos or uptimenanos. A second one is the latter. */
            if (time.uptime_ns == UNRECORDED || time.may_be_monotonic) {
                time.may_be_monotonic = time.uptime_ns == UNRECORDED;
                time.uptime_ns = decimal_times(number, 1);
            }
        } else if (text_first(decorators) == ']' || text_first(decorators) == ' ') {
            *pid = first_id ? first_id : *pid;
            first_id = decimal_times(number, 1);
        }
    }
    return time;
}

bool unified_place(struct log_reader *reader, const struct unified_line *line, int64_t *ns)
{
    int64_t pid = 0;

    *ns = run_place(reader, unified_time(line->decorators, &pid));
    if (pid)
        reader->run.pid = pid;
    return *ns != UNRECORDED;
}
