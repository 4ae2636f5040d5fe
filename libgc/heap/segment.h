/* Segments: taking memory from the system and giving it back. Every step emits its event.
 *
 * Reserving makes a segment's addresses accessible, and releasing undoes that; both happen at the
 * end of a space. Committing counts it against the heap limit; decommitting frees its pages. */
#pragma once

#include "libgc/heap/heap.h"

/* Commits enough segments for a free run of `lines`, and returns its first line. Gives up other
 * empty segments if the heap limit demands it. SIZE_MAX on failure. */
size_t segments_grow(enum space_id id, size_t lines);

enum trim_urgency {
    TRIM_IDLE,  /* segments that have been empty for a while */
    TRIM_EMPTY, /* all empty ones, but for those that were missed the last time */
    TRIM_ALL,
};

/* Leaves `kept_bytes` free in the small space. Returns the bytes decommitted. */
size_t segments_trim(enum trim_urgency urgency, size_t kept_bytes);

/* Emits the events of the segments that exist, for a recorder that has just joined. */
void segments_report(void);

/* When a segment of the small space is first used: has the next ones faulted in meanwhile, as far
 * as they are expected to be needed. */
void segments_commit_ahead(size_t entered);
