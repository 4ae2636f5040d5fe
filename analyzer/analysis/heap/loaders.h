/* Class loaders, what they keep alive, and the classes that several of them have loaded. */
#pragma once

#include "analyzer/store/heap/heap.h"

/* Fails with ERROR_NOT_RECORDED if the snapshot does not tell which loader defined its types. */
bool heap_check_has_loaders(const struct heap *heap, GError **error);

/* The type of the loader with this id, or a description of a loader that is no object. */
const char *heap_loader_name(struct heap *heap, uint64_t id);

/* Fills one table with the live loaders, and another with the names that several of them define. */
bool heap_loaders_tables(struct heap *heap, struct table *loaders, struct table *duplicates,
                         GError **error);
