/* How fast a heap's floor rises, and when it will reach the limit. */
#pragma once

#include "analyzer/rules/judge/judge.h"

struct floor_pace {
    double bytes_per_ns, span_ns; /* the latter is the time over which the floor was watched */
    double last_bytes, since_ns;  /* the latest measure, and the time from then to the end */
    double limit_bytes;
    const char *limit_words;
    bool has_ended; /* the process did, so it never reaches the limit */
};

/* From the end of the run. NaN if the limit or the pace is unknown. */
double pace_time_left_ns(struct floor_pace pace);

/* Adds a sentence to the finding, if the floor rises. */
void pace_say(struct floor_pace pace, struct finding *finding);

/* As "3 hours". */
struct formatted format_long_time(double ns);
