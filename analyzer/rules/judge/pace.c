#include "analyzer/rules/judge/pace.h"

#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
/* A heap that is this full has no time left to speak of. */
#define FULL_SHARE 0.95

struct formatted format_long_time(double ns)
{
    struct formatted out;

    if (ns >= 48 * HOUR)
        g_snprintf(out.text, sizeof out.text, "%.0f days", fmin(ns / (24 * HOUR), 1e6));
    else if (ns >= 2 * HOUR)
        g_snprintf(out.text, sizeof out.text, "%.0f hours", ns / HOUR);
    else if (ns >= 2 * MINUTE)
        g_snprintf(out.text, sizeof out.text, "%.0f minutes", ns / MINUTE);
    else if (ns >= 2 * SECOND)
        g_snprintf(out.text, sizeof out.text, "%.0f seconds", ns / SECOND);
    else
        out = format_ms(fmax(ns, 0) / MS);
    return out;
}

double pace_time_left_ns(struct floor_pace pace)
{
    double left_ns = (pace.limit_bytes - pace.last_bytes) / pace.bytes_per_ns - pace.since_ns;

    return pace.bytes_per_ns > 0 && !isnan(left_ns) ? fmax(left_ns, 0) : NAN;
}

void pace_say(struct floor_pace pace, struct finding *finding)
{
    double left_ns = pace_time_left_ns(pace);

    if (!(pace.bytes_per_ns > 0))
        return;
    if (pace.span_ns > HOUR)
        SAY(finding, " It rises by %s an hour", BYTES(pace.bytes_per_ns * HOUR));
    else
        SAY(finding, " It rises by %s a minute", BYTES(pace.bytes_per_ns * MINUTE));
    bool has_room = !isnan(left_ns) && pace.last_bytes < FULL_SHARE * pace.limit_bytes;
    if (has_room && pace.has_ended)
        SAY(finding, ", and the process ended about %s short of the heap's %s of %s",
            format_long_time(left_ns).text, pace.limit_words, BYTES(pace.limit_bytes));
    else if (has_room)
        SAY(finding, ", and so reaches the heap's %s of %s about %s after the end of this input",
            pace.limit_words, BYTES(pace.limit_bytes), format_long_time(left_ns).text);
    SAY(finding, ".");
}
