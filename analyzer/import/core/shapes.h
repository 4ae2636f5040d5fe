/* Reads the fields and elements of .NET objects from a core. contents.c is the way in.
 *
 * A value's `at` is the address of its data: of a struct's first field, or of what follows an
 * object's first word. So a struct and its box are read alike. */
#pragma once

#include "analyzer/import/core/reader.h"
#include "analyzer/import/value_reader.h"

struct clr_contents {
    struct heap *heap;
    struct dump *dump;
    struct input input;
    struct core *core;
    struct clr_reader *reader;
    GHashTable *shapes;  /* of struct clr_shape, by the address of the type */
    GStringChunk *words; /* the values that are shown as words, as dates are */
};

enum clr_shape_form {
    SHAPE_FIELDS, /* a class or struct with nothing special about it */
    SHAPE_ARRAY,
    SHAPE_STRING,
    SHAPE_STATICS, /* not a type, but the static variables of the class */

    /* Structs that are one value to a programmer: see scalars.h. */
    SHAPE_NUMBER,
    SHAPE_ENUM,
    SHAPE_NULLABLE,
    SHAPE_DECIMAL,
    SHAPE_DATE,
    SHAPE_TIME_SPAN,
    SHAPE_GUID,

    /* Objects whose fields need working out: see presented.h. */
    SHAPE_BUILDER,
    SHAPE_DELEGATE,
    SHAPE_QUEUE_SEGMENT,
    SHAPE_BAG_QUEUE,
    SHAPE_ITEMS, /* not a type, but the slots that an object of the last three kinds uses */
};

struct clr_shape {
    struct value_type type;
    enum clr_shape_form form;
    const struct clr_class *class;
    /* Of struct clr_field, with interned names. A class's own come before its parent's. */
    GArray *fields;
    const GArray *constants;    /* an enum's, once they are needed */
    struct clr_shape *items;    /* the SHAPE_ITEMS that belongs to this one, or NULL */
    struct clr_shape *statics;  /* likewise for SHAPE_STATICS */
    const struct clr_shape *of; /* the shape that one of those two belongs to */
};

#define CLR_ABSENT ((struct value){ .kind = VALUE_ABSENT })
#define CLR_UNKNOWN ((struct value){ .kind = VALUE_UNKNOWN })

static inline struct clr_shape *clr_shape_in(const struct value *value)
{
    return (struct clr_shape *)value->type;
}

/* NULL if no type has that address. */
struct clr_shape *clr_shape_at(struct clr_contents *contents, uint64_t type);
void clr_shape_free(void *pointer);

/* Notes it as damage if the runtime's reader has crashed or hung. */
void clr_check_reader(struct clr_contents *contents);

/* False if that memory was cut off the core. What a whole core leaves out was never used, and so
 * is zero. */
bool clr_read_bytes(struct clr_contents *contents, uint64_t address, void *buffer, size_t bytes);

/* As a value reader's `locate`. A box becomes what it holds, if that is one plain value. */
bool clr_locate(struct clr_contents *contents, struct value *object);

/* The value that a field has if it lies at that address. */
struct value clr_value_at(struct clr_contents *contents, const struct clr_field *field,
                          uint64_t address);

/* The owner has its type. `name` need not be interned, and the result is located. */
struct value clr_field_value(struct clr_contents *contents, const struct value *owner,
                             const char *name);

/* For arrays and strings. The length of anything else is 0. */
uint64_t clr_length(struct clr_contents *contents, const struct value *array);
uint64_t clr_elements_address(const struct value *array);
struct value clr_element(struct clr_contents *contents, const struct value *array, uint64_t index);
