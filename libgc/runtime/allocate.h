/* Allocation on behalf of the library's other calls. */
#pragma once

#include "libgc/heap/heap.h"

/* `caller` is the program's return address, for profiles. `type` may be NULL, which fails. */
void *allocate_with_tail(const struct gcs_type *type, size_t length, enum space_id space,
                         const void *caller);
