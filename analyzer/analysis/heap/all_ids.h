/* Every object's id at once. One by one, each would wait for three random reads. */
#pragma once

#include "analyzer/store/heap/heap.h"

/* By node; free it with g_free. NULL if the file is damaged, which heap_check then tells. */
uint64_t *heap_all_ids(struct heap *heap);
