/* Works out a built heap's owners and paths, and stores it as the next snapshot of a process. */
#pragma once

#include "analyzer/model/heap/builder.h"
#include "analyzer/store/store.h"

/* Also gives the process CAPABILITY_HEAP. It uses up the builder, which can then only be freed.
 * A store takes one snapshot at a time. */
bool heap_save(struct store *store, int64_t process, struct heap_builder *builder, GError **error);

/* Removes a snapshot, given its `snapshots.id`. The process's later snapshots are renumbered. */
bool heap_remove(struct store *store, int64_t snapshot, GError **error);
