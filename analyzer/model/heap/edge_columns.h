/* A heap's references in their final order, both ways round. */
#pragma once

#include "analyzer/model/heap/columns.h"
#include "analyzer/model/heap/dominator_tree.h"

/* Writes the EDGE columns, NODE_FIRST_EDGE and NODE_FIRST_INCOMING. Frees the graph's references,
 * and touches nothing else in it. */
bool heap_edge_columns_write(struct heap_graph *graph, const struct dominator_tree *tree,
                             const struct column_sink *sink, GError **error);
