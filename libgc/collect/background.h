/* Background collection of gen2. All calls need the heap lock.
 *
 * It begins when gen0 and gen1 are empty, and keeps whatever was reachable then. Later objects lie
 * in lines that it ignores, and it moves nothing, so young collections need no word with it. The
 * barrier reports references that are overwritten meanwhile. The last pause is made by the next
 * thread to claim lines. */
#pragma once

#include "libgc/collect/collection.h"

/* Outside a pause. Returns false if there is no marker thread and none can be had. The marker calls
 * `on_unclaimed`, without the heap lock, if it has been ready for a while and the collection is
 * still not finished. */
bool background_prepare(void (*on_unclaimed)(void));

/* In a pause, straight after a collection that tenured every survivor. */
void background_begin(struct request request);

/* Whether the marker has run out of work. */
bool background_is_ready(void);
bool background_was_induced(void);

/* In a pause. Does whatever marking is left; or, if `most_ns` is not 0, hands back to the marker
 * what is left after so long. */
void background_finish(uint64_t most_ns);

/* Around fork: the marker is held between two steps. */
void background_hold(void);
void background_release(bool in_child);
