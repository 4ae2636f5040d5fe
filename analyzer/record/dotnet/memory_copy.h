/* A copy of a .NET process's memory, in the form of a core. It is never written to a file, and the
 * process needs no memory for it. As in a core from the kernel, the unchanged parts of mapped files
 * are left out. */
#pragma once

#include "analyzer/import/core/memory.h"

struct memory_copy {
    pid_t pid;
    struct core core;
    struct input input; /* the core's bytes */
    size_t used_bytes;  /* of those */
    GStringChunk *paths;
    GArray
        *large_arrays; /* from large_arrays.h, or NULL; their contents are read after the pause */
};

/* Copies the process while it runs. That copy is torn, but it tells what a true one would take, and
 * it spares the pause the work of getting our own pages. The error is G_FILE_ERROR_PERM if gcscope
 * may not read the process. */
struct memory_copy *memory_copy_rehearse(pid_t pid, GError **error);

/* Stops the process, and copies it again. */
bool memory_copy_take(struct memory_copy *copy, int64_t *pause_ns, GError **error);

/* Those that have to be copied during the pause. */
uint64_t memory_copy_bytes(const struct memory_copy *copy);

/* An estimate of how many words are addresses, as each object's first is, and each reference. */
uint64_t memory_copy_count_addresses(const struct memory_copy *copy);

void memory_copy_free(struct memory_copy *copy);

typedef struct memory_copy MemoryCopy; /* for g_autoptr(MemoryCopy) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MemoryCopy, memory_copy_free)
