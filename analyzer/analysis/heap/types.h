/* What is in a heap. */
#pragma once

#include "analyzer/analysis/heap/select.h"

/* The live objects of all types with one name. */
struct heap_type_sum {
    uint32_t type;         /* one of them */
    unsigned generation;   /* the number of its space, if those are told apart */
    bool is_of_one_loader; /* the name has a sum for each loader, and this is that of `type` */
    uint64_t count, bytes, retained_bytes;
};

enum type_order { TYPES_BY_BYTES, TYPES_BY_RETAINED, TYPES_BY_COUNT };

/* Of struct heap_type_sum, largest first. `selection` may be NULL. */
GArray *heap_type_sums(const struct heap *heap, const struct heap_selection *selection,
                       enum type_order order);

/* A row for each name. Classes of one name that different loaders defined get a row each, and only
 * then does the table have the column "loader". */
bool heap_types_table(struct heap *heap, const struct heap_selection *selection,
                      enum type_order order, struct table *out, GError **error);

/* A row for each type and generation. */
bool heap_generations_table(struct heap *heap, const struct heap_selection *selection,
                            enum type_order order, struct table *out, GError **error);

/* Notes the totals: live, held only weakly or conservatively, and unreachable. */
void heap_note_totals(const struct heap *heap, struct table *out);
