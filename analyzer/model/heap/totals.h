/* Counts, bytes and retained bytes by type, generation, hold and route. */
#pragma once

#include "analyzer/model/heap/ordered.h"

/* Fills the digest's `held`, `types` and, if it is allocated, `generations`. Writes NODE_BY_TYPE,
 * PICK_NODE and the route columns. `routes` holds struct route_step. */
bool heap_totals_make(struct heap_digest *digest, const struct ordered_heap *heap,
                      const GArray *routes, const struct column_sink *sink, GError **error);
