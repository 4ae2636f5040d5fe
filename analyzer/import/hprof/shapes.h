/* The classes of an imported HPROF dump, as the reader of values needs them. Each is read from the
 * dump when one of its objects is first looked at, so a question costs little in a large dump. */
#pragma once

#include "analyzer/base/hash.h"
#include "analyzer/import/hprof/file.h"
#include "analyzer/import/value_reader.h"

struct java_field {
    const char *name; /* interned */
    enum hprof_basic_type type;
    /* For a static, its offset in the dump. Otherwise how far it lies before the end of an
     * instance's values, which is the same in every subclass, since their fields come first. */
    uint64_t position;
};

enum shape_form { SHAPE_INSTANCE, SHAPE_STATICS, SHAPE_ARRAY };

struct java_shape {
    struct value_type type;
    enum shape_form form;
    uint64_t class_id;
    enum hprof_basic_type element; /* of an array */
    uint32_t value_bytes;          /* of an instance */
    GArray *fields;                /* of struct java_field: its own, and then those it inherits */
};

#define RECENT_SHAPES 256

struct java_shapes {
    struct heap *heap;
    struct dump *dump;
    unsigned id_bytes;
    GHashTable *instances, *statics; /* by the id of the class */
    struct java_shape *recent[RECENT_SHAPES];
    struct java_shape primitive_arrays[HPROF_BASIC_TYPE_END];
    GHashTable *names;    /* from the id of each string seen so far to its record's offset */
    uint64_t next_record; /* where the search for more strings goes on */
};

bool java_shapes_init(struct java_shapes *shapes, struct heap *heap, struct dump *dump,
                      GError **error);
void java_shapes_clear(struct java_shapes *shapes);

/* These give NULL if the dump lacks the class. */
const struct java_shape *java_shape_of_statics(struct java_shapes *shapes, uint64_t class_id);
struct java_shape *java_shape_look_up(struct java_shapes *shapes, uint64_t class_id);

/* For the instances of a class, which may be arrays of objects. */
static inline const struct java_shape *java_shape_of(struct java_shapes *shapes, uint64_t class_id)
{
    struct java_shape **recent = &shapes->recent[hash_spread(class_id) >> 56];
    if (G_UNLIKELY(!*recent || (*recent)->class_id != class_id))
        *recent = java_shape_look_up(shapes, class_id);
    return *recent;
}
