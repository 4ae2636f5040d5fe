/* Finds the links of a large hash table without following them, so that any page of it is as quick
 * as the first. Its links are numbered together, because its array is what retains them. */
#pragma once

#include "analyzer/store/heap/heap.h"

/* `head` is a link in one of the array's slots, and `size` the table's number of entries. Gives the
 * links as positions for heap_instance. Returns false if that cannot be sure of them: if a link is
 * also held from outside or has another type, or if the entries hold tables of the same kind. */
bool find_retained_links(struct heap *heap, uint32_t head, uint64_t size, struct heap_range *links);
