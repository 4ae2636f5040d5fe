/* Sweeping works on the line tables alone, and never touches an object. */
#pragma once

#include "libgc/collect/collection.h"

/* Before a blocking trace: clears heap.live for `oldest` and the younger generations. */
void sweep_clear_marks(enum generation oldest);

/* For a young trace that may be given up: keeps what sweep_clear_marks is about to clear. */
void sweep_save_young_marks(struct words *saved);
void sweep_restore_marks(const struct words *saved);

/* In place of a trace: every young line is to be promoted, as it is. */
void sweep_mark_all_young(struct running_collection *gc);

/* Frees the unmarked lines of the condemned generations, promotes the rest, and updates the heap's
 * figures. A background collection's marks become heap.live's. */
void sweep(struct running_collection *gc);

/* The table that was heap.live's before that must be cleared for the next background collection.
 * With the marker held, or by it: clears a part, or returns false if none is left. */
bool sweep_clear_some_stale_marks(void);
bool sweep_has_stale_marks(void);
