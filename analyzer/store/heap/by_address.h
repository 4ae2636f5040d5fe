/* All live objects in order of id, which for most runtimes is their address. Asking heap_id for
 * each node instead would jump from chunk to chunk. */
#pragma once

#include "analyzer/store/heap/heap.h"

typedef void heap_address_visitor(void *context, uint64_t address, uint64_t bytes, unsigned state);

/* Takes 13 bytes an object. */
bool heap_visit_by_address(struct heap *heap, heap_address_visitor *visit, void *context,
                           GError **error);

/* The same, with the unreachable objects too. */
bool heap_visit_all_by_address(struct heap *heap, heap_address_visitor *visit, void *context,
                               GError **error);
