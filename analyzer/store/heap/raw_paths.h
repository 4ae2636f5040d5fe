/* Whether the user has asked for every step of this heap's paths. heap_open takes that from its
 * scope, so that it reaches every table, finding and picture that is made from the heap. */
#pragma once

#include "analyzer/store/heap/heap.h"

bool heap_has_raw_paths(const struct heap *heap);
void heap_set_raw_paths(struct heap *heap, bool raw);
