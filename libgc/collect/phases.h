/* The steps that blocking and background collections share. All run in a pause. */
#pragma once

#include "libgc/collect/collection.h"

/* Selects the handles and lists the pins. Needs heap.live as it is between collections. */
void phase_find_pins(struct running_collection *gc);

/* Gives the traversal the pins and then the other strong roots. With `drain`, traces from each kind
 * before the next, so that the phases say what each kind holds. */
void phase_trace_roots(struct running_collection *gc, bool drain);

/* Empties every thread's store log: see store_log_empty. */
void phase_empty_logs(enum generation oldest, struct words *slots);

/* From the end of the strong trace to the collection's last event. */
void phase_finish(struct running_collection *gc);
