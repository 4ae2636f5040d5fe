/* The handle table. Guarded by the heap lock, but reading a handle takes none. */
#pragma once

#include "libgc/heap/heap.h"

enum { HANDLE_DEPENDENT = GCS_HANDLE_WEAK_LONG + 1, HANDLE_KINDS, HANDLE_FREE = HANDLE_KINDS };

struct gcs_handle {
    uintptr_t object;
    uintptr_t value;                /* a dependent handle's */
    struct gcs_handle *next;        /* free, or during a collection waiting for the same key */
    uint32_t stack;                 /* where a pinned one was made, while that is being recorded */
    uint16_t collections_witnessed; /* by a pinned one, of gen2 */
    uint8_t kind;
    bool listed_young;
};

extern size_t handle_counts[HANDLE_KINDS];

/* The handles that a collection of `oldest` can affect, a vector for each kind. */
struct handle_selection {
    struct words of_kind[HANDLE_KINDS];
};

/* Valid until the next call. A young collection's cost does not depend on handles to old objects.
 */
const struct handle_selection *handles_select(enum generation oldest);

static inline struct gcs_handle *handle_at(const struct words *handles, size_t index)
{
    return (struct gcs_handle *)handles->items[index];
}

bool handles_were_used(void);
size_t handles_total(void);
