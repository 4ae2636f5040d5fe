/* A snapshot as Boehm's observer hands it over, with its addresses resolved to objects. */
#pragma once

#include <inttypes.h>

#include "analyzer/base/error.h"
#include "analyzer/record/libgc/code_map.h"
#include "libgc/events/boehm.h"
#include "tracer/debug_variables.h"

#define NO_OBJECT UINT32_MAX
#define SITE_OF_BATCH UINT32_MAX
#define WORD_BYTES 8

/* What an object is to Boehm, if it is not the program's. */
enum __attribute__((packed)) object_role {
    ROLE_PROGRAM,
    ROLE_BOOKKEEPING,
    ROLE_FINALIZER_ENTRY,
    ROLE_FREE,
};

struct marked_object {
    uint64_t address;
    uint32_t words, data_words; /* the latter are neither zero nor references */
    uint32_t first_reference;   /* they end where the next object's begin */
    uint32_t site;              /* a stack, 0, or SITE_OF_BATCH */
    uint8_t kind;
    enum object_role role;
    bool is_reached;
};

struct marked_reference {
    uint32_t slot, target;
    uint32_t offset; /* into the target */
};

struct marked_root {
    enum boehm_root kind;
    uint64_t place;
    uint32_t target, offset;
    uint32_t stack, frame; /* positions; the latter is that of a register's frame */
};

struct marked_stack {
    uint64_t tid;
    char name[16];
    uint32_t first_frame, frame_count;
};

struct marked_frame {
    uint64_t address;
    struct frame_registers registers;
};

struct marked_finalizer {
    enum boehm_finalizer state;
    uint32_t entry, object, data; /* each may be NO_OBJECT */
};

/* A fact that only a few objects have. */
struct object_note {
    uint32_t object;
    uint64_t value;
};

struct marked_heap {
    struct snapshot_header header;
    uint32_t count;
    struct marked_object *objects; /* with one more, which only ends the last one's references */
    struct marked_reference *references;
    GArray *roots, *stacks, *frames, *finalizers;
    GArray *samples; /* of struct object_note: the stack */
    GArray *tables;  /* the same: its first word, which lies in a module */
};

struct marked_heap *marked_heap_read(int fd, const struct code_map *code, GError **error);
void marked_heap_free(struct marked_heap *heap);

static inline uint64_t object_bytes(const struct marked_object *object)
{
    return (uint64_t)object->words * WORD_BYTES;
}

static inline bool object_is_scanned(const struct marked_object *object)
{
    return object->kind != BOEHM_ATOMIC && object->kind != BOEHM_ATOMIC_UNCOLLECTABLE;
}

#define EACH_REFERENCE(reference, heap, object)                                       \
    const struct marked_reference *reference =                                        \
        (heap)->references + (heap)->objects[object].first_reference;                 \
    (reference) < (heap)->references + (heap)->objects[(object) + 1].first_reference; \
    (reference)++

typedef struct marked_heap MarkedHeap; /* for g_autoptr(MarkedHeap) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MarkedHeap, marked_heap_free)
