/* What is in a heap, added up by package or by class loader. */
#pragma once

#include "analyzer/analysis/heap/types.h"

/* Each has a row for each group, whose retained size counts nothing twice. `selection` may be
 * NULL. */
bool heap_packages_table(struct heap *heap, const struct heap_selection *selection,
                         enum type_order order, struct table *out, GError **error);
bool heap_types_by_loader_table(struct heap *heap, const struct heap_selection *selection,
                                enum type_order order, struct table *out, GError **error);
