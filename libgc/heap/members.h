/* The members that a type declares: its references, and the scalars that only snapshots read. */
#pragma once

#include "libgc/events/snapshot.h"
#include "libgc/heap/forms.h"

/* A declared field, or one element of a field that is an array of values. */
struct member {
    const char *name;
    size_t offset; /* of a reference: that of its slot */
    size_t bytes;  /* of a scalar */
    size_t index;  /* of an element, from 1; otherwise 0 */
    enum snapshot_form form;
    struct slot_rule rule; /* of a reference */
};

static inline bool member_is_reference(const struct member *member)
{
    return member->form == SNAPSHOT_FORM_REFERENCE || member->form == SNAPSHOT_FORM_TAGGED;
}

/* Checks the spec's fields and lists them by offset, in memory from malloc. If one is wrong, it
 * prints the cause and returns NULL. */
struct member *members_list(const gcs_type_spec *spec, size_t *count);
