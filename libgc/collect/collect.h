/* Running collections. All calls need the heap lock. */
#pragma once

#include "libgc/collect/collection.h"

/* Returns when it is done, or for a background collection when it has begun. */
void collect(struct request request);

/* Does what the policy wants done before `bytes` more are claimed in a space. */
void collect_if_due(enum space_id space, size_t bytes);

/* After a claim has failed: tries harder with each `attempt` from 0. False when nothing is left.
 * May drop the lock to let finalizers run. */
bool collect_for_room(enum space_id space, unsigned attempt);

/* See gcs_no_gc_begin. */
bool no_gc_begin(size_t bytes);
bool no_gc_end(void);
bool no_gc_forbids(size_t bytes);

/* Exact for the caller, and within a few kilobytes for each other running thread. */
uint64_t allocated_bytes_so_far(void);
