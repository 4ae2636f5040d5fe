/* What a SELECTOR means: an object id, an exact type name, or else a glob. A name without its
 * package or namespace also works. */
#pragma once

#include "analyzer/store/heap/heap.h"

struct heap_selection {
    uint32_t node;  /* the one object, or HEAP_NONE */
    bool *has_type; /* for each type of the heap: whether its objects, or that one, are meant */
    struct heap_amount live, unreachable;
};

/* If nothing matches, the error suggests the nearest names. */
struct heap_selection *heap_select(struct heap *heap, const char *selector, GError **error);
void heap_selection_free(struct heap_selection *selection);

/* Up to `limit` of the selected live nodes (uint32_t), those that retain most first. With
 * `outermost`, none that another selected one retains. `total` may be NULL. */
GArray *heap_selection_largest(struct heap *heap, const struct heap_selection *selection,
                               bool outermost, uint64_t limit, uint64_t *total);

/* Says so if selected objects are unreachable, or if there are none at all. */
void heap_note_unselected(const struct heap_selection *selection, struct table *out);

typedef struct heap_selection HeapSelection; /* for g_autoptr(HeapSelection) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeapSelection, heap_selection_free)
