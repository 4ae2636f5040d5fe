/* Bytes by stack, as flame graphs and profiles have them: of allocations, or of a heap, where an
 * object's "callers" are its owners. */
#pragma once

#include "analyzer/analysis/timeline/period.h"
#include "analyzer/store/heap/heap.h"

struct call_frame {
    const char *name; /* valid UTF-8 on one line, as is the file */
    const char *file; /* may be NULL */
    int64_t line;
    bool is_type; /* of what was allocated; it ends a stack */
};

struct call {
    uint32_t caller; /* an earlier call; call 0 stands above them all, and has no frame */
    uint32_t frame;
    double count; /* its own objects and bytes, without its callees'; NaN if unknown */
    int64_t bytes;
};

struct call_tree {
    struct call *calls;
    uint32_t call_count;
    GPtrArray *frames; /* of struct call_frame *, all different */
    GStringChunk *texts;
};

/* Without `lines`, the calls of one function are one. */
struct call_tree *call_tree_of_allocations(const struct period *period, bool lines, GError **error);

/* The smallest objects are counted with their owners, and only bytes are known. */
struct call_tree *call_tree_of_heap(struct heap *heap, GError **error);

void call_tree_free(struct call_tree *tree);

static inline const struct call_frame *call_tree_frame(const struct call_tree *tree, uint32_t call)
{
    return tree->frames->pdata[tree->calls[call].frame];
}

typedef struct call_tree CallTree; /* for g_autoptr(CallTree) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_free)
