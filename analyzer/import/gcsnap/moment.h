/* When and why a process took a snapshot of itself. */
#pragma once

#include "analyzer/model/heap/terms.h"
#include "analyzer/store/catalog.h"
#include "libgc/events/snapshot.h"

/* Sets the times and the trigger of `info`. */
bool gcsnap_describe_moment(struct store *store, int64_t process,
                            const struct snapshot_header *header, struct heap_info *info,
                            GError **error);
