/* The handle table. Guarded by the heap lock, but reading a handle takes none. */
#pragma once

#include "libgc/heap/heap.h"

enum { HANDLE_DEPENDENT = GCS_HANDLE_WEAK_LONG + 1, HANDLE_KINDS, HANDLE_FREE = HANDLE_KINDS };

enum handle_list { LISTED_YOUNG = 1, LISTED_WEAK_GEN0 = 2, LISTED_WEAK_GEN1 = 4 };

struct gcs_handle {
    uintptr_t object;
    uintptr_t value;                /* a dependent handle's */
    struct gcs_handle *next;        /* free, or during a collection waiting for the same key */
    uint32_t stack;                 /* where a pinned one was made, while that is being recorded */
    uint16_t collections_witnessed; /* by a pinned one, of gen2 */
    uint8_t kind;
    uint8_t listed; /* the lists of young handles that it is on, even if freed since */
};

extern size_t handle_counts[HANDLE_KINDS];

/* At least the short weak handles whose object is in gen0, and in gen1. A young collection's
 * selection leaves that kind out, and it reads these. */
extern struct words young_weak_handles[2];

void handles_list_weak(struct gcs_handle *handle, enum generation age);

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
