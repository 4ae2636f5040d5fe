/* Holes: the places of dead objects in gen2 lines that also hold live ones.
 *
 * Allocation takes only whole lines, so a gen2 whose objects die at random would grow to three
 * times their size before each line had emptied. Instead, young collections copy the objects that
 * they promote into the holes. That keeps gen2 dense without a pause to compact it.
 *
 * No list is kept. Each lane searches the lines that it once filled, where the holes suit its
 * objects, and passes over the heap once after each gen2 sweep. There is no search while the
 * background marker runs, since it would take an object in a hole for garbage. */
#pragma once

#include "libgc/heap/heap.h"

/* One worker's search for one lane. Zero at the start of a collection. */
struct hole_search {
    struct line_run lines; /* its own, and not looked at yet */
    uintptr_t at, end;     /* what is left of a run of gen2 lines; `at` is inside no object */
    size_t prefetched_end; /* a line */
};

struct hole {
    uintptr_t start, end;
};

/* On any worker of a young collection: the next hole of at least `bytes`. It is empty if there is
 * none nearby. The worker alone may mark objects in it. */
struct hole holes_find(struct hole_search *search, size_t lane, size_t bytes);

/* After a young sweep: clears the line marks that the trace has left on gen2. */
void holes_clear_line_marks(void);

/* After a gen2 sweep: starts the searches again. */
void holes_rewind(void);
