/* A collection that runs from start to end in one pause. */
#pragma once

#include "libgc/collect/collection.h"

/* While stores are not remembered, the young generations cannot be traced alone. Returns the
 * request, or the nearest one that can be served. */
struct request blocking_fit_to_cards(struct request request);

void collect_blocking(struct request request);
