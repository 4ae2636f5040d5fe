/* The copy of its dump that a snapshot keeps if it was recorded with --values. */
#pragma once

#include "analyzer/store/heap/heap.h"

/* 0 if the snapshot has none. Otherwise heap_source_offset counts in the copy. */
uint64_t heap_copy_size(struct heap *heap);

bool heap_copy_read(struct heap *heap, uint64_t offset, uint64_t size, uint8_t *bytes,
                    GError **error);
