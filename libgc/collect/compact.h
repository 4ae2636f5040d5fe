/* Sliding compaction of gen2, after a blocking collection's sweep. It needs no free lines, so it
 * works in a heap that is full, and it keeps objects in their order.
 *
 * The objects that start in one line move together, as a "plug". A plug with a pinned object stays,
 * as do younger generations' lines, and the others slide around them. */
#pragma once

#include "libgc/collect/collection.h"

void compact(struct running_collection *gc, bool small_space, bool large_space);
