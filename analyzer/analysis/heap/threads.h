/* A table of threads, with their frames under them, and under each frame what its locals keep. */
#pragma once

#include "analyzer/store/heap/heap.h"

struct threads_question {
    const char *pattern;   /* a thread's name, or a glob; NULL for all threads */
    uint64_t thread_limit; /* a group of virtual threads counts as one */
    bool is_brief;         /* folds long stacks, and leaves out locals that keep little */
};

/* Fails with ERROR_NOT_RECORDED if the snapshot has no threads. */
bool heap_threads_table(struct heap *heap, const struct threads_question *question,
                        struct table *out, GError **error);
