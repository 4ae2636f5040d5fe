/* Turns the runtime's allocation events into samples with fair weights.
 *
 * From .NET 10 on it can sample bytes at random. Before that there are only ticks: one whenever
 * 100 KB more have been handed out, naming the object that crossed the line. */
#pragma once

#include "analyzer/import/nettrace/names.h"

struct clr_allocations {
    struct timeline *timeline;
    bool has_ticks, has_samples;
    int64_t total_bytes;
    uint64_t small_ticks, medium_ticks;   /* on the small object heap */
    int64_t unclaimed_bytes[SPACE_COUNT]; /* counted by ticks, and in no sample's weight yet */
};

/* Fills in all of the sample but its stack and `followed_bytes`. Returns the object's address, or
 * 0 if the event lacks it. */
uint64_t clr_allocations_read(struct clr_allocations *state, struct clr_names *names,
                              const struct clr_event *event, struct allocation *sample);

/* Whether the ticks of small objects may be mostly their neighbours', which no weight can mend. */
bool clr_allocations_are_doubtful(const struct clr_allocations *state);
