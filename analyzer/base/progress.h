/* How far long work has come. Workers report here, from any thread and at the cost of one store;
 * the command layer looks now and then, and draws. */
#pragma once

#include <stdint.h>

struct progress {
    const char *step; /* NULL while there is nothing to show */
    uint64_t done, total;
};

/* `step` is a literal such as "Reading objects". A `total` of 0 means unknown. */
void progress_begin(const char *step, uint64_t total);
void progress_update(uint64_t done);
void progress_end(void);

struct progress progress_now(void);
