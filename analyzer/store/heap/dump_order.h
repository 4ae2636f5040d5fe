/* Visits some of a heap's objects in the order in which its dump has them. Reading their values in
 * the order of their nodes would jump all over the dump, and take three times as long. */
#pragma once

#include "analyzer/store/heap/heap.h"

struct dump_order *dump_order_new(struct heap *heap);
void dump_order_free(struct dump_order *order);

/* Add all the types first, and then take their objects. HEAP_NONE comes after the last. */
void dump_order_add_type(struct dump_order *order, uint32_t type);
uint32_t dump_order_next(struct dump_order *order);
