/* The paths that keep objects alive, as a table with a row for each step. */
#pragma once

#include "analyzer/analysis/heap/select.h"

bool heap_why_table(struct heap *heap, const struct heap_selection *selection, struct table *out,
                    GError **error);
