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
