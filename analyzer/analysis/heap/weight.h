/* Follows objects down to where their bytes are. */
#pragma once

#include "analyzer/analysis/heap/paths.h"

/* The way from the objects on a route, which are the first step, to those below them that have
 * much of their bytes. It has no further step if the bytes are their own, or are spread widely.
 *
 * The steps' figures are those of whole routes. */
struct heap_path *heap_weight_below(struct heap *heap, uint32_t route);
