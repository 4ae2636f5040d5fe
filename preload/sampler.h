/* Picks the allocations to report.
 *
 * A wrapper charges its request to the thread's countdown, and only one that does not fit goes the
 * slow way. Boehm's calls of its own functions are charged as well, and a sample point that falls
 * on one is dropped. That biases nothing, since a Poisson process has no memory. */
#pragma once

#include "preload/boehm.h"

extern __thread uint64_t sampler_countdown; /* 0 in a new thread */
extern __thread volatile bool sampler_is_busy;
extern size_t sampler_rounding;

/* What Boehm takes for a request, leaving aside the coarser steps of its larger sizes. */
static inline size_t sampler_footprint(size_t requested)
{
    return (requested + sampler_rounding) & -(size_t)GRANULE_BYTES;
}

/* Charges the bytes, or returns false if the call has to go the slow way. */
static inline bool sampler_passes(size_t bytes)
{
    if (UNLIKELY(bytes >= sampler_countdown))
        return false;
    sampler_countdown -= bytes;
    return true;
}

/* What to do about one call. It is settled beforehand, as Boehm may run finalizers that allocate,
 * or a handler that never returns. */
struct sighting {
    const void *caller;
    size_t bytes;
    uint64_t interval;
    int64_t sample_offset; /* into the bytes; negative if no sample point falls on them */
    bool is_reported, notes_site;
    size_t heap_bytes; /* before a large request, or 0 */
};

struct sighting sampler_begin(size_t bytes, const void *caller);

/* `object` may be NULL, or point into the object. Returns it. */
void *sampler_end(const struct sighting *sighting, void *object);

/* For a call that makes a list of objects, which was charged as a whole batch. */
void sampler_end_batch(const struct sighting *sighting, void *first, size_t object_bytes);

/* Sends a thread, given the address of its countdown, the slow way at its next allocation. */
void sampler_interrupt(uint64_t *countdown);

void sampler_after_fork(void);
