/* The order of a large array's elements tells nothing about ownership, and in a hash table it is
 * random. Sorted, they lead every later pass through memory from front to back. Each element
 * keeps its index, from which a reader restores the order. */
#pragma once

#include "analyzer/model/heap/graph.h"

/* Sorts each long run of one node's references with one label by target. Also sorts a large
 * scope's variables by name: a global object lists them in an order that differs from run to run,
 * and that order would decide between equally short paths. */
void heap_graph_order_edges(struct heap_graph *graph);
