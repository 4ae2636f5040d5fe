/* The async methods that have begun and not finished. They wait in the heap, and on no thread. */
#pragma once

#include "analyzer/store/heap/heap.h"

/* The calls that wait in one method. */
struct pending_method {
    const char *name; /* interned */
    uint64_t count;
    uint64_t retained_bytes; /* with nothing counted twice */
    uint32_t largest;        /* the node of the call that retains most */
};

/* Of struct pending_method, those that retain most first. It is empty if the snapshot cannot tell
 * which calls have finished. */
GArray *heap_pending_methods(struct heap *heap);

void heap_pending_methods_table(struct heap *heap, const GArray *methods, struct table *out);
