/* The stack traces of an HPROF dump. Equal ones are stored once, because a dump may have a million
 * virtual threads that wait in a few places. */
#pragma once

#include "analyzer/import/hprof/file.h"
#include "analyzer/model/heap/builder.h"

struct java_stacks *java_stacks_new(const struct hprof_file *file, struct heap_builder *heap);
void java_stacks_free(struct java_stacks *stacks);

struct java_stack {
    uint32_t number; /* in the heap's details */
    uint32_t depth;
    const struct listed_frame *frames; /* the innermost first; valid until the next look-up */
};

/* Adds the trace with this serial number to the heap, unless an equal one is there. A trace that
 * the file lacks has the number HEAP_NONE. */
struct java_stack java_stack_of_trace(struct java_stacks *stacks, uint32_t serial);

typedef struct java_stacks JavaStacks; /* for g_autoptr(JavaStacks) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JavaStacks, java_stacks_free)
