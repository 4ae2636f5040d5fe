/* While the heap grows, a spare processor takes the page faults of the segments just ahead. */
#pragma once

#include "libgc/os/os.h"

/* With the heap lock, outside a pause. */
void prefault_start(void);

/* Whether requests will be served. */
bool prefault_is_available(void);

/* Replaces any request that is not yet done. Segments are counted from the heap's base. */
void prefault_segments(size_t first, size_t end);
