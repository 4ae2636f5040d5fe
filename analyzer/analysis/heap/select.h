/* What a SELECTOR means: an object id, an exact type name, or else a glob. A name without its
 * package or namespace also works. */
#pragma once

#include "analyzer/store/heap/heap.h"

struct heap_selection {
    uint32_t node;  /* the one object, or HEAP_NONE */
    bool *has_type; /* otherwise, for each type of the heap */
    struct heap_amount live, unreachable;
};

/* If nothing matches, the error suggests the nearest names. */
struct heap_selection *heap_select(struct heap *heap, const char *selector, GError **error);
void heap_selection_free(struct heap_selection *selection);

/* Up to `limit` of the selected live nodes (uint32_t), those that retain most first. With
 * `outermost`, none that another selected one retains. `total` may be NULL. */
GArray *heap_selection_largest(struct heap *heap, const struct heap_selection *selection,
                               bool outermost, uint64_t limit, uint64_t *total);

typedef struct heap_selection HeapSelection; /* for g_autoptr(HeapSelection) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeapSelection, heap_selection_free)
