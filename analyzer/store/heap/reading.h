/* What opening a snapshot and reading its columns share. */
#pragma once

#include "analyzer/store/heap/heap.h"
#include "analyzer/store/heap/layout.h"

struct heap_reading {
    struct column_reader *readers[HEAP_COLUMN_COUNT]; /* opened on first use */
    uint32_t id_count;
    GHashTable *labels;      /* those that were read: a number to a struct heap_label */
    uint64_t *reached_bytes; /* of each route, once they are asked for */
    GStringChunk *texts;
    GError *error; /* the first */
};

/* NULL once anything has failed. */
struct column_reader *heap_reader(struct heap *heap, enum heap_column column);
