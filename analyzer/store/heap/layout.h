/* Where each column of a heap is stored. */
#pragma once

#include "analyzer/model/heap/columns.h"
#include "analyzer/store/chunks.h"

extern const struct chunk_table *const heap_chunk_tables[]; /* ends with NULL */

struct column_key heap_column_key(enum heap_column column, int64_t snapshot);
