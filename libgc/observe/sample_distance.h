/* Sample points fall on allocated bytes as a Poisson process. */
#pragma once

#include <math.h>

#include "libgc/events/schema.h"
#include "libgc/os/words.h"

#define FARTHEST_SAMPLE_BYTES (INT64_C(1) << 50)

/* The bytes until the next point. `random` is the thread's own, and starts as 0. An interval of 0
 * reports every object, and the points then only pick those that are followed. */
static inline int64_t sample_distance(uint64_t *random, uint64_t interval)
{
    if (!*random)
        *random = word_scramble(os_now_ns() ^ (uintptr_t)random);
    *random += 0x9e3779b97f4a7c15u;
    double uniform = (double)((word_scramble(*random) >> 11) + 1) * 0x1p-53;
    uint64_t spacing = interval ? interval : DEFAULT_SAMPLE_INTERVAL_BYTES;
    return (int64_t)(-log(uniform) * (double)min_size(spacing, FARTHEST_SAMPLE_BYTES));
}
