/* The members that a type declares: its references, and the scalars that only snapshots read. */
#pragma once

#include <gcscope/gc.h>
#include <stdbool.h>

#include "libgc/events/snapshot.h"

static inline bool member_is_reference(const gcs_field *member)
{
    return member->kind == GCS_FIELD_REFERENCE;
}

static inline enum snapshot_form member_form(const gcs_field *member)
{
    return (unsigned)member->kind % (1u << GCS_SCALAR_SIZE_SHIFT_);
}

static inline size_t member_bytes(const gcs_field *member)
{
    return member_is_reference(member) ? sizeof(void *)
                                       : (unsigned)member->kind >> GCS_SCALAR_SIZE_SHIFT_;
}

/* Sorts a copy of the spec's fields by offset, and checks them. If one is wrong, it prints the
 * cause and returns false. */
bool members_sort(const gcs_type_spec *spec, gcs_field *sorted);
