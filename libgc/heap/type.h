/* Types: where an object's references are, and what they are called. Never freed. */
#pragma once

#include "libgc/heap/members.h"

enum {
    TYPE_ID_BITS = 64 - GCS_HEADER_TYPE_SHIFT_,
    MAX_TYPES = 1 << TYPE_ID_BITS,
    SHORT_BYTES = 512
};

/* An array type is a type with no fields of its own and a tail. */
struct gcs_type {
    struct gcs_type_layout_ layout;
    const struct gcs_type *tail;

    /* An object smaller than `short_bytes` has all its references in these two maps, which have a
     * bit for each word. The tagged ones share one rule. Where they cannot, `short_bytes` is 0. */
    size_t short_bytes;
    uint64_t short_map, short_tagged_map;
    struct slot_rule short_rule;

    /* The fields that may hold references. */
    size_t field_count;
    size_t *offsets;         /* of their slots, ascending */
    struct slot_rule *rules; /* NULL if all are plain */
    unsigned forms;          /* those of these fields and of the tail's */
    const char **field_names;
    const char *name;
    uint32_t id;
    gcs_type_kind kind;
    void (*finalizer)(void *object);
    const struct gcs_type *array; /* made on first use */
    /* All that the program declared, by offset. The references among them are also above. */
    struct member *members;
    size_t member_count;
};

/* Such references cost a search or a call each, and are kept out of the inner loops. */
static inline bool type_is_intricate(const struct gcs_type *type)
{
    return type->forms & (FORM_INTERIOR | FORM_TRACED);
}

/* Indexed by id, from 1. An entry is complete before type_count includes it. */
extern const struct gcs_type *types[MAX_TYPES];
extern _Atomic uint32_t type_count;

/* Defines the built-in types, under the ids that inline code knows. */
void types_init(void);

/* NULL if there is no room for another type. */
const struct gcs_type *type_array_of(const struct gcs_type *element);

/* The index of the reference at `offset` in a payload, counting fields and then the tail's. */
size_t type_slot_index(const struct gcs_type *type, size_t offset);

uint32_t type_snapshot_flags(const struct gcs_type *type);

/* Held across fork. */
void types_lock(void);
void types_unlock(void);
