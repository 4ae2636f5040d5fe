/* Sweeping works on the line tables alone, and never touches an object. */
#pragma once

#include "libgc/collect/collection.h"

/* Before a blocking trace: clears heap.live for `oldest` and the younger generations. */
void sweep_clear_marks(enum generation oldest);

/* In place of a trace: every young line is to be promoted, as it is. */
void sweep_mark_all_young(struct collection *gc);

/* Frees the unmarked lines of the condemned generations, promotes the rest, and updates the heap's
 * figures. A background collection's marks become heap.live's. */
void sweep(struct collection *gc);
