/* The types that a chunk declares. Their ids, their fields and the order of those differ between
 * JDKs, so the rest of the importer finds everything by name. */
#pragma once

#include "analyzer/import/jfr/encoding.h"

enum jfr_layout {
    JFR_STRUCT, /* its fields, one after the other */
    JFR_BYTE,   /* a boolean too */
    JFR_SHORT,  /* a char too */
    JFR_INT,
    JFR_LONG,
    JFR_FLOAT,
    JFR_DOUBLE,
    JFR_STRING,
};

struct jfr_field {
    const char *name;
    const struct jfr_type *type; /* never NULL */
    bool is_array;
    bool is_pooled; /* what is written is the key of a constant of that type */
};

struct jfr_type {
    uint64_t id;
    const char *name;
    enum jfr_layout layout;
    struct jfr_field *fields;
    unsigned field_count;
    bool only_numbers;                 /* it has fields, and each is written as one number */
    const struct jfr_handler *handler; /* the decoder's own note; NULL until it has looked */
};

/* Reads the body of a metadata event, from just after the event's type. The result is counted
 * with g_rc_box_acquire. */
struct jfr_metadata *jfr_metadata_read(struct cursor in, GError **error);
void jfr_metadata_release(struct jfr_metadata *metadata);

/* Whether jfr_metadata_read would give the same again. Most chunks repeat the last one's types. */
bool jfr_metadata_equals(const struct jfr_metadata *metadata, struct cursor in);

/* NULL if there is no such type. */
struct jfr_type *jfr_metadata_type(const struct jfr_metadata *metadata, uint64_t id);

/* The position of a field, or -1. */
int jfr_type_field(const struct jfr_type *type, const char *name);

static inline bool jfr_field_is_number(const struct jfr_field *field)
{
    return !field->is_array && (field->is_pooled || (field->type->layout >= JFR_SHORT &&
                                                     field->type->layout <= JFR_LONG));
}
