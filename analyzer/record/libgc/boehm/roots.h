/* Names the roots of a Boehm snapshot, and works out what each marked object is kept for. */
#pragma once

#include "analyzer/model/heap/builder.h"
#include "analyzer/record/libgc/boehm/marked_heap.h"

/* An object whose type a variable's declaration gives. */
struct typed_object {
    uint32_t object;
    const struct debug_type *type;
};

/* Adds the roots to the builder, whose node for an object is its position plus one. Sets each
 * object's `role` and `is_reached`, and returns a new array of struct typed_object. */
GArray *boehm_add_roots(struct marked_heap *heap, struct code_map *code,
                        struct heap_builder *builder);

/* The label for a reference or a root called `name`. One that points well into a large object may
 * be an accident, so it is told apart, and yields to any that points to the start. */
uint32_t boehm_label(struct heap_builder *builder, const char *name, enum heap_link link,
                     bool is_into_middle);

static inline bool boehm_is_into_middle(const struct marked_object *target, uint32_t offset)
{
    return offset >= 64 && object_bytes(target) > BLOCK_BYTES / 2;
}
