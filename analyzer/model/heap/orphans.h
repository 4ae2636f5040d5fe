/* In part of a heap, an object that nothing reaches has most likely just lost its owner. */
#pragma once

#include "analyzer/model/heap/graph.h"

/* Adds roots with this label, as few as it readily can, until every object is reachable. */
void heap_graph_adopt_orphans(struct heap_graph *graph, uint32_t label);
