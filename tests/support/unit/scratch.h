/* A recording in a temporary folder, for tests that store heaps. */
#pragma once

#include "analyzer/store/heap/heap.h"
#include "analyzer/store/heap/save.h"

struct scratch_store {
    char *folder, *path;
    struct store *store; /* still being written, which also allows reading */
    int64_t process;
};

/* cmocka's setup and teardown; the state is a struct scratch_store. */
int scratch_store_setup(void **state);
int scratch_store_teardown(void **state);

/* Stores and frees the builder, and opens the result. */
struct heap *scratch_save(struct scratch_store *scratch, struct heap_builder *builder);

/* Imports these bytes as a file of a new process, and opens its last snapshot. NULL on failure. */
struct heap *scratch_import(struct scratch_store *scratch, const void *data, size_t size,
                            GError **error);

/* The warnings that make a heap's process incomplete, as new text; NULL if there are none. */
char *scratch_incomplete(const struct heap *heap);
