/* Memory that live objects waste: on equal strings and arrays, and on empty slots. */
#pragma once

#include "analyzer/model/heap/graph.h"
#include "analyzer/model/heap/ordered.h"

/* Of each kind, only this many of the largest are listed. All count towards the total. */
#define MAX_WASTE_ROWS 1000

/* Sets the `group` of each of the builder's contents, and returns the greatest. */
uint32_t heap_waste_group_contents(struct heap_builder *builder, const struct heap_graph *graph);

void heap_waste_find(struct heap_digest *digest, const struct ordered_heap *heap,
                     const struct heap_builder *builder, uint32_t group_count,
                     uint32_t route_count);
