/* The part of the gcscope API that the benchmarks use, over the Boehm-Demers-Weiser collector.
 *
 * Boehm gets thread-local allocation, parallel marking, pointer-free objects, no write barrier, no
 * object header and no interior pointers from the heap (which would pad every object by a byte and
 * turn a 16-byte node into a 32-byte one).
 *
 * GCS_BOEHM_FREE_LISTS inlines allocation, as language runtimes do. GCS_BOEHM_LENGTHS provides
 * gcs_length for flexible objects, at the cost of the word that a program would otherwise declare
 * itself. */
#ifndef GCSCOPE_GC_H
#define GCSCOPE_GC_H

#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include <gc/gc.h>

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define GCS_ALIGNMENT 8
// clang-format off
#define GCS_FIELD(type, member) { #member, offsetof(type, member), NULL }
#define GCS_VALUE(type, member, form) { #member, offsetof(type, member), form }
#define GCS_VALUE_AT(name, offset, form) { name, offset, form }
/* Boehm finds a reference by its bits alone, so a tag can only be a small offset into the object. */
#define GCS_TAGGED_WORD(tag_mask, ...) { { __VA_ARGS__ } }
// clang-format on
#define GCS_STORE(lvalue, value)                 \
    __extension__({                              \
        __typeof__(lvalue) gcs_value_ = (value); \
        (void)((lvalue) = gcs_value_);           \
    })

#define GCS_STORE_VALUE GCS_STORE

typedef struct gcs_config gcs_config;
typedef struct gcs_weak_table gcs_weak_table;

typedef struct {
    uint64_t tags[8];
} gcs_form;

typedef struct {
    const char *name;
    size_t offset;
    const gcs_form *form;
} gcs_field;

typedef struct {
    size_t size, element_size;
    int has_references;
} gcs_type;

typedef enum { GCS_KIND_PLAIN, GCS_KIND_STRING, GCS_KIND_BOXED, GCS_KIND_CLOSURE } gcs_type_kind;

typedef struct {
    size_t size;
    const char *name;
    size_t object_size;
    const gcs_field *fields;
    size_t field_count;
    const gcs_type *tail;
    gcs_type_kind kind;
} gcs_type_spec;

typedef struct {
    uint64_t collections[3];
    uint64_t pause_total_ns, pause_longest_ns;
    uint64_t allocated_bytes, committed_bytes;
} gcs_stats;

typedef struct {
    const char *function, *file;
    uint32_t line;
} gcs_frame;

int gcs_init(const gcs_config *config);
const gcs_type *gcs_define_type(const char *name, size_t size, const gcs_field *fields,
                                size_t field_count);
const gcs_type *gcs_define_type_from(const gcs_type_spec *spec);
const gcs_type *gcs_define_value_type(const char *name, const gcs_form *form);
const gcs_type *gcs_reference_type(void);
const gcs_type *gcs_byte_type(void);
int gcs_thread_attach(void);
void gcs_get_stats(gcs_stats *stats, size_t size);

gcs_weak_table *gcs_weak_table_new(void);
void *gcs_weak_table_find(gcs_weak_table *table, uint64_t hash,
                          int (*matches)(const void *object, const void *key), const void *key);
int gcs_weak_table_add(gcs_weak_table *table, uint64_t hash, void *object);

enum { GCS_BOEHM_GRANULE = 16, GCS_BOEHM_LISTS = 17, GCS_BOEHM_SMALL = 64 };

/* Boehm does not scan thread-local variables, so the lists themselves live in its heap. */
extern _Thread_local void **gcs_boehm_lists __attribute__((tls_model("local-exec")));

static inline void *gcs_boehm_pop(size_t granules)
{
    void *object = gcs_boehm_lists[granules];
    if (!object)
        object = GC_malloc_many(granules * GCS_BOEHM_GRANULE);
    if (!object)
        return NULL;
    gcs_boehm_lists[granules] = GC_NEXT(object);
    return memset(object, 0, sizeof(void *));
}

static inline void *gcs_boehm_allocate(size_t size, int has_references)
{
#if defined(GCS_FLOOR)
    return floor_allocate(size);
#elif defined(GCS_BOEHM_FREE_LISTS)
    /* What comes from the lists is scanned, which pays only for the smallest pointer-free objects.
     */
    size_t granules = (size + GCS_BOEHM_GRANULE - 1) / GCS_BOEHM_GRANULE;
    if (granules > 0 && (has_references ? granules < GCS_BOEHM_LISTS : size <= GCS_BOEHM_SMALL))
        return gcs_boehm_pop(granules);
#endif
    if (has_references)
        return GC_MALLOC(size);
    void *object = GC_MALLOC_ATOMIC(size);
    return object ? memset(object, 0, size) : NULL;
}

static inline void *gcs_new(const gcs_type *type)
{
    return gcs_boehm_allocate(type->size, type->has_references);
}

static inline void *gcs_new_array(const gcs_type *element, size_t length)
{
    return gcs_boehm_allocate(length * element->size, element->has_references);
}

static inline void **gcs_new_refs(size_t length)
{
    return gcs_boehm_allocate(length * sizeof(void *), 1);
}

static inline void *gcs_new_bytes(size_t size)
{
    return gcs_boehm_allocate(size, 0);
}

static inline void *gcs_new_flexible(const gcs_type *type, size_t tail_length)
{
    size_t size = type->size + tail_length * type->element_size;
#ifdef GCS_BOEHM_LENGTHS
    size_t *length = gcs_boehm_allocate(sizeof *length + size, type->has_references);
    if (!length)
        return NULL;
    *length = tail_length;
    return length + 1;
#else
    return gcs_boehm_allocate(size, type->has_references);
#endif
}

#ifdef GCS_BOEHM_LENGTHS
/* References then point one word into their objects. */
#define gcs_init(config) (gcs_init(config) ? -1 : (GC_register_displacement(sizeof(size_t)), 0))

static inline size_t gcs_length(const void *object)
{
    return ((const size_t *)object)[-1];
}
#endif

static inline void gcs_copy_refs(void **to, void *const *from, size_t count)
{
    memmove(to, from, count * sizeof *to);
}

static inline int gcs_compare_and_swap(void *slot_address, void *expected, void *desired)
{
    return __sync_bool_compare_and_swap((void **)slot_address, expected, desired);
}

static inline void gcs_copy(void *to, const void *from, const gcs_type *element, size_t count)
{
    memmove(to, from, count * element->size);
}

static inline int gcs_compare_and_swap_value(void *slot_address, uint64_t expected,
                                             uint64_t desired)
{
    return __sync_bool_compare_and_swap((uint64_t *)slot_address, expected, desired);
}

/* Nothing moves, and there is one generation. */
#define gcs_identity_hash(object) ((uint32_t)((uintptr_t)(object) / GCS_BOEHM_GRANULE))
#define gcs_generation_of(object) (GC_base(object) ? 2 : -1)
#define gcs_collect(generation) ((void)(generation), GC_gcollect())
#define gcs_thread_detach() ((void)GC_unregister_my_thread())
#define gcs_new_pinned gcs_new_array
#define gcs_keep_alive(object) GC_reachable_here(object)

/* Boehm already scans every global variable, and the benchmarks have no other roots. */
#define gcs_add_root(slot_address, name) ((void)0)
#define gcs_add_root_range(first_slot, count, name) ((void)0)
#define gcs_add_root_array(first, element, count, name) ((void)0)
#define gcs_add_root_stack(first, element, capacity, top_address, name) ((void)0)
#define gcs_remove_root(slot_address) ((void)0)

/* Nothing records. */
#define gcs_snapshot(path) ((void)(path), -1)
#define gcs_marker(name) ((void)(name))
#define gcs_span_begin(name) ((void)(name))
#define gcs_span_end() ((void)0)
#define gcs_set_frame_walker(walk) ((void)(walk))

#endif
