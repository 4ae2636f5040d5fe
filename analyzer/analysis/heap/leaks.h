/* The leak suspects as a table. */
#pragma once

#include "analyzer/analysis/heap/suspects.h"

bool heap_leaks_table(struct heap *heap, struct table *out, GError **error);
