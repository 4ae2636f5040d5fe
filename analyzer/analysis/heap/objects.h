/* Single objects, and their references in and out. */
#pragma once

#include "analyzer/analysis/heap/select.h"

struct heap_reference {
    uint32_t node; /* at the other end; HEAP_ROOT for a root */
    uint32_t label;
};

enum heap_direction { REFERENCES_OUT, REFERENCES_IN };

/* Up to `limit` struct heap_reference, after skipping `offset`. `total` may be NULL. */
GArray *heap_references(struct heap *heap, uint32_t node, enum heap_direction direction,
                        uint64_t offset, uint64_t limit, uint64_t *total);

uint32_t heap_count_references(struct heap *heap, uint32_t node, enum heap_direction direction);

/* The edge at a position among a node's references, and what lies at its other end. */
uint32_t heap_reference_edge(struct heap *heap, uint32_t node, enum heap_direction direction,
                             uint32_t position);
struct heap_reference heap_reference_by(struct heap *heap, uint32_t edge,
                                        enum heap_direction direction);

/* The edge that heap_label_between gives the label of, or HEAP_NONE. */
uint32_t heap_edge_between(struct heap *heap, uint32_t source, uint32_t target);

/* The firmest reference from `source` to `target`; LABEL_CLASS if there is only the implied one. */
uint32_t heap_label_between(struct heap *heap, uint32_t source, uint32_t target);

/* Further columns, each with the value at a path from the object. */
struct field_columns {
    struct field_lookup *lookup;
    char **paths; /* ends with NULL */
};

/* `fields` may be NULL. */
bool heap_objects_table(struct heap *heap, const struct heap_selection *selection,
                        const struct field_columns *fields, struct table *out, GError **error);
bool heap_references_table(struct heap *heap, uint32_t node, enum heap_direction direction,
                           struct table *out, GError **error);

/* The same two tables, for nodes and for struct heap_reference that the caller has picked. */
bool heap_nodes_table(struct heap *heap, const uint32_t *nodes, size_t count,
                      const struct field_columns *fields, struct table *out, GError **error);
bool heap_reference_rows(struct heap *heap, const GArray *references, struct table *out,
                         GError **error);
