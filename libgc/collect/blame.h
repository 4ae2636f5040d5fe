/* Work done in a pause only for a recorder, to say who is behind a cost. It counts as the profile
 * phase. */
#pragma once

#include "libgc/collect/collection.h"

/* Estimates, from a sample of the useful remembered slots, which fields they are. */
void blame_cards(struct running_collection *gc, const struct words *slots);

/* After a gen2 sweep: the gaps in each space, and the pins that keep memory from being given back.
 * `needed_bytes` of free space would be kept in any case. */
void blame_free_space(struct running_collection *gc, size_t needed_bytes);
