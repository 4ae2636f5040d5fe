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
    uint32_t pick_routes[HEAP_PICKS]; /* 0 until they are read */
    bool raw_paths;
    GError *error; /* the first */
};

/* NULL once anything has failed. */
struct column_reader *heap_reader(struct heap *heap, enum heap_column column);

/* One stored value, or 0 once anything has failed. */
static inline uint64_t heap_get(struct heap *heap, enum heap_column column, uint32_t row)
{
    struct column_reader *reader = heap_reader(heap, column);
    uint64_t value;
    return reader && column_get(reader, row, &value, &heap->reading->error) ? value : 0;
}

/* A node's number in the order of the source, by which its references are stored. */
uint32_t heap_place_of(struct heap *heap, uint32_t node);
