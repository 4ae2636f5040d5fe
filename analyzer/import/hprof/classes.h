/* The classes of one HPROF dump. A class may be mentioned long before it is described. */
#pragma once

#include "analyzer/base/hash.h"
#include "analyzer/import/hprof/file.h"
#include "analyzer/model/heap/builder.h"

struct field_sizes {
    uint32_t reference_count, primitive_bytes;
};

struct reference_field {
    uint32_t offset; /* in an instance record's values */
    uint32_t label;
};

struct java_class {
    uint64_t id;
    char *name;
    uint32_t type; /* of its instances, in the builder */

    bool described;
    uint64_t super_id, loader_id;
    struct cursor static_fields; /* their (name, type, value) triples */
    uint32_t stated_bytes;
    struct cursor fields; /* the (name, type) pairs of its own */
    struct field_sizes own, statics;

    /* Set by java_class_prepare. */
    bool prepared;
    uint32_t value_bytes;
    uint32_t reference_count;
    struct reference_field *references;
    /* Only a virtual thread's StackChunk has a length, in its field "size". Else HEAP_NONE. */
    uint32_t length_offset;
};

/* What the builder's types are for. Their number in the builder is their position. */
struct java_type {
    enum { JAVA_NO_OBJECT, JAVA_INSTANCE, JAVA_CLASS_OBJECT, JAVA_ARRAY } form;
    struct java_class *class; /* for an array of primitives, NULL */
    enum hprof_basic_type element;
};

#define RECENT_CLASSES 1024

struct java_classes {
    const struct hprof_file *file;
    struct heap_builder *heap;
    GHashTable *by_id;
    GPtrArray *all;
    size_t nameless_count;
    GArray *types; /* of struct java_type */
    struct java_class *recent[RECENT_CLASSES];
    uint32_t primitive_array_types[HPROF_BASIC_TYPE_END];
};

struct java_classes *java_classes_new(const struct hprof_file *file, struct heap_builder *heap);
void java_classes_free(struct java_classes *classes);

struct java_class *java_class_look_up(struct java_classes *classes, uint64_t id);

static inline struct java_class *java_class_by_id(struct java_classes *classes, uint64_t id)
{
    struct java_class **recent = &classes->recent[hash_spread(id) >> 54];
    if (G_UNLIKELY(!*recent || (*recent)->id != id))
        *recent = java_class_look_up(classes, id);
    return *recent;
}

/* Searches all classes. Returns NULL if the dump describes no such class. */
struct java_class *java_class_by_name(const struct java_classes *classes, const char *name);

/* NULL for a class without one, or whose superclass the dump never mentions again. */
struct java_class *java_superclass(const struct java_classes *classes,
                                   const struct java_class *class);

/* Whether the class is the named one, or inherits from it. */
bool java_class_extends(const struct java_classes *classes, const struct java_class *class,
                        const char *name);

/* Returns where the instances of a prepared class have the field that the class `declaring`
 * declares, as an offset into their values. It is HEAP_NONE if they have no such field. */
uint32_t java_field_offset(const struct java_classes *classes, const struct java_class *class,
                           const char *declaring, const char *name, enum hprof_basic_type type);

/* Returns the value of a static int or long, or 0 if the dump has no such class or field. */
uint64_t java_static_number(const struct java_classes *classes, const char *class_name,
                            const char *field_name);

/* Reads a class record, after its tag, and adds the class object to the heap. False if it is
 * malformed; if the cursor overruns, nothing is added. */
bool java_class_read(struct java_classes *classes, struct cursor *in);

/* Lays out an instance's values. False while the class or a superclass is undescribed. */
bool java_class_prepare(struct java_classes *classes, struct java_class *class);

/* Once all is read: names the types, and ties each to its class object. */
void java_classes_finish(struct java_classes *classes);

typedef struct java_classes JavaClasses; /* for g_autoptr(JavaClasses) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JavaClasses, java_classes_free)
