/* The steps of a holding, as the lines of a COLUMN_STEPS. Both give new texts, or NULL. */
#pragma once

#include "analyzer/analysis/causes/holding.h"

/* They start at the program's own names, unless the user has asked for raw paths. `trail` is that
 * of the holding's example. */
char *holding_held_by_lines(struct walker *walker, const struct heap_holding *holding,
                            const struct item_trail *trail);

/* `weight` is from heap_weight_below. */
char *holding_weight_lines(struct heap *heap, const struct heap_path *weight);
