/* Types: where an object's references are, and what they are called. Never freed. */
#pragma once

#include <gcscope/gc.h>
#include <stdbool.h>

enum {
    TYPE_ID_BITS = 64 - GCS_HEADER_TYPE_SHIFT_,
    MAX_TYPES = 1 << TYPE_ID_BITS,
    SHORT_BYTES = 512
};

/* An array type is a type with no fields of its own and a tail. */
struct gcs_type {
    struct gcs_type_layout_ layout;
    const struct gcs_type *tail;
    uint64_t short_map; /* a bit for each reference in a payload shorter than SHORT_BYTES */
    size_t field_count;
    size_t *offsets; /* ascending */
    const char **field_names;
    const char *name;
    uint32_t id;
    gcs_type_kind kind;
    void (*finalizer)(void *object);
    const struct gcs_type *array; /* made on first use */
    /* All that the program declared, by offset. The references among them are also above. */
    gcs_field *members;
    size_t member_count, member_bytes;
};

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
