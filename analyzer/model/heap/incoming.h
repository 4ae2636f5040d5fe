/* The references to each object. */
#pragma once

#include "analyzer/model/heap/columns.h"
#include "analyzer/model/heap/graph.h"

/* Writes PLACE_FIRST_INCOMING and EDGE_BY_TARGET. */
bool heap_incoming_write(const struct heap_graph *graph, const struct column_sink *sink,
                         GError **error);
