/* Handing out runs of free lines, lowest addresses first, and taking them back. Low addresses keep
 * gen0 in the same cache lines from one collection to the next, and let a space's end drain. */
#pragma once

#include "libgc/heap/heap.h"

struct claim {
    struct line_run lines; /* empty on failure */
    size_t zero_from;      /* from this line on, the run is known to be zero */
};

/* Claims at least `least` lines for `state`, and up to `most` if that many are adjacent. */
struct claim space_claim(enum space_id id, size_t least, size_t most, enum line_state state);

/* The run's entries in the mark and card tables must be clear already. */
void space_free(struct line_run run);

/* After states were rewritten in bulk: recounts the free lines and gen2's, and rewinds searches. */
void spaces_recount(void);

/* Records that a wide object now covers its lines. */
void space_note_wide(uintptr_t object);
