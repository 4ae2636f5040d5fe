/* libgcscope: a generational, moving garbage collector for C that is built to be observed.
 *
 * The heap is precise and its objects move. Stacks and registers are scanned conservatively, and
 * whatever they point into (or just past) stays where it is, so local variables need no
 * registration. The rules:
 *
 *  - Write a reference into an object only with GCS_STORE, gcs_copy or gcs_compare_and_swap.
 *  - A reference field or a root holds NULL, the address that an allocation returned, a pointer to
 *    memory outside the heap, or a tagged integer: a word with any of its low three bits set.
 *    Tagged pointers, NaN-boxed words, unions and interior pointers are declared and written as
 *    <gcscope/values.h> says. On a stack they need nothing.
 *  - A reference in a global, a thread-local or malloc memory needs gcs_add_root on its slot (and
 *    gcs_remove_root before the slot goes away), or a handle in its place.
 *  - Give a new thread, or any foreign code, a handle and not the object: pthread_create keeps its
 *    argument where the collector does not look.
 *  - A thread calls gcs_thread_attach before it touches the heap.
 *  - Compile with the flags from `pkg-config --cflags gcscope`. Without them an optimiser may keep
 *    only `a - lo` through a loop over a[i - lo]. After a call into code that was built without
 *    them, call gcs_keep_alive on the objects that were passed.
 *
 * A call that breaks a rule in a way that the library can see prints the cause and aborts.
 *
 * The comment on each call, or on the group that it is in, ends with two marks:
 *
 *     [may collect]     The call may run a collection, so objects may move and die during it.
 *     [never collects]  It starts none. If other threads use the heap, one of theirs can still come
 *                       at any moment, here as anywhere.
 *     [thread-safe]     Any number of threads may make the call at once. A limit follows a colon.
 *
 * No call may be made from a signal handler. */
#ifndef GCSCOPE_GC_H
#define GCSCOPE_GC_H

#include <stddef.h>
#include <stdint.h>
#ifdef __clang__
#include <setjmp.h>
#endif

/* For a build without pkg-config's flags. The pragma is as safe as they are, but gcc will not
 * inline between the code before it and the code after it. */
#if defined(__OPTIMIZE__) && !defined(GCS_LOOPS_ARE_SAFE) && !defined(GCS_KEEP_IVOPTS)
#ifdef __clang__
#warning "clang can hide an array from the collector: use `pkg-config --cflags gcscope`"
#else
#pragma GCC optimize("no-ivopts")
#endif
#endif

#include <gcscope/scalars.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- Start-up ---- */

typedef enum gcs_mode { GCS_MODE_DEFAULT, GCS_MODE_WORKSTATION, GCS_MODE_SERVER } gcs_mode;
typedef enum gcs_switch { GCS_DEFAULT, GCS_ON, GCS_OFF } gcs_switch;

/* Zero means the default. The environment variable beside a field wins over it. */
typedef struct gcs_config {
    size_t size;           /* sizeof(gcs_config) */
    gcs_mode mode;         /* GCS_MODE: server, the default, collects with several threads */
    gcs_switch background; /* GCS_BACKGROUND: mark gen2 while the program runs; on */
    size_t heap_limit;     /* GCS_HEAP_LIMIT: most bytes committed for objects */
    size_t gen0_size;      /* GCS_GEN0_SIZE: bytes allocated between collections; adapts */
    size_t loh_threshold;  /* GCS_LOH_THRESHOLD: smallest large object; 85,000 bytes */
    size_t stress;         /* GCS_STRESS: collect every so many allocations */
    int verify;            /* GCS_VERIFY: check the whole heap around each collection */
    int suspend_signal;    /* GCS_SUSPEND_SIGNAL: stops threads; SIGPWR */
    size_t workers;        /* GCS_WORKERS: threads in server mode; one a processor, up to 8 */
    size_t headroom;       /* GCS_HEADROOM: room for garbage, in percent of the usual; 100 */
} gcs_config;

/* Starts the collector and attaches the calling thread. `settings` may be NULL. Returns 0, or
 * prints the cause and returns -1. A second call only attaches. [never collects] [thread-safe] */
int gcs_init(const gcs_config *settings);

/* ---- Types ---- */

typedef struct gcs_type gcs_type;
typedef struct gcs_form gcs_form; /* see values.h */

/* The other kinds come from the macros below. */
typedef enum gcs_field_kind { GCS_FIELD_REFERENCE, GCS_FIELD_LAST_ = 0x7fffffff } gcs_field_kind;

typedef struct gcs_field {
    const char *name;
    size_t offset;
    gcs_field_kind kind;
    const gcs_form *form;
} gcs_field;

// clang-format off
/* A reference. Every one must be declared. */
#define GCS_FIELD(type, member) { #member, offsetof(type, member), GCS_FIELD_REFERENCE, NULL }

/* These are optional, and cost nothing: only a snapshot with values reads what they declare. */

/* An integer, an enum, a float, a double, a bool, or an array of char or of unsigned char. */
#define GCS_SCALAR(type, member) \
    { #member, offsetof(type, member), GCS_SCALAR_KIND_(((type *)0)->member), NULL }

/* The one field of an element type that is itself such a value, as for an array of double. */
#define GCS_SCALAR_ELEMENT(type) { "", 0, GCS_SCALAR_KIND_(*(type *)0), NULL }

/* Gives the flexible array member its name, in place of "tail". */
#define GCS_TAIL(type, member) \
    { #member, offsetof(type, member), (gcs_field_kind)GCS_SCALAR_TAIL_, NULL }
// clang-format on

/* What a type is for. Diagnoses use it; the collector does not. */
typedef enum gcs_type_kind {
    GCS_KIND_PLAIN,
    GCS_KIND_STRING,
    GCS_KIND_BOXED,
    GCS_KIND_CLOSURE
} gcs_type_kind;

typedef struct gcs_type_spec {
    size_t size; /* sizeof(gcs_type_spec) */
    const char *name;
    size_t object_size;      /* with a tail: the offset of the flexible array member */
    const gcs_field *fields; /* all references before the tail, and any scalars */
    size_t field_count;
    const gcs_type *tail; /* element type of a flexible array member, or NULL */
    gcs_type_kind kind;
    void (*finalizer)(void *object); /* runs on the finalizer thread once an object is dead */
} gcs_type_spec;

/* Both copy their arguments; a type lasts as long as the process. A malformed type prints the
 * cause and gives NULL. [never collects] [thread-safe] */
const gcs_type *gcs_define_type(const char *name, size_t size, const gcs_field *fields,
                                size_t field_count);
const gcs_type *gcs_define_type_from(const gcs_type_spec *spec);

/* Element types for arrays and tails: one reference, and one byte. [never collects] [thread-safe]
 */
const gcs_type *gcs_reference_type(void);
const gcs_type *gcs_byte_type(void);

/* The type of an object, or NULL for a pointer outside the heap; and a type's name. [never
 * collects] [thread-safe] */
const gcs_type *gcs_type_of(const void *object);
const char *gcs_type_name(const gcs_type *type);

/* ---- Allocation ----
 * Each returns zeroed memory, or NULL when memory has run out, the size overflows, or an array or
 * a tail would have more than 2^32 elements that hold references. An array is also NULL if its
 * type cannot be made, as for elements with a finalizer or a tail; the cause is then printed. */

#define GCS_ALIGNMENT 8         /* of every object */
#define GCS_PINNED_ALIGNMENT 16 /* of those from gcs_new_pinned */

/* [may collect] [thread-safe] */
static inline void *gcs_new(const gcs_type *type);
static inline void *gcs_new_array(const gcs_type *element, size_t length);
static inline void *gcs_new_flexible(const gcs_type *type, size_t tail_length);
static inline void **gcs_new_refs(size_t length);
static inline void *gcs_new_bytes(size_t size);

/* An array that never moves, for buffers that the kernel or foreign code holds. It lives only
 * while it is reachable, like any other object. [may collect] [thread-safe] */
void *gcs_new_pinned(const gcs_type *element, size_t length);

/* A new array with `length` elements, which starts with those of `array` and is zero after them.
 * `array` may be NULL, or an object whose tail is of `element`, whose other fields are copied too.
 * It is left as it was, and a pinned one gives a pinned one. The copy has an identity of its own,
 * so its type must have no finalizer and no traced value. [may collect] [thread-safe] */
void *gcs_resize(const void *array, const gcs_type *element, size_t length);

/* The number of elements in an array or a tail; 0 for other objects. [never collects] [thread-safe]
 */
size_t gcs_length(const void *object);

/* 0, 1 or 2. Large and pinned-heap objects are in 2. -1 if `object` is not in the heap. [never
 * collects] [thread-safe] */
int gcs_generation_of(const void *object);

/* A 25-bit number that stays the same when the object moves. [never collects] [thread-safe] */
uint32_t gcs_identity_hash(const void *object);

/* Keeps `object` alive and in place up to this point of the calling function. [never collects]
 * [thread-safe] */
static inline void gcs_keep_alive(const void *object);

/* ---- Stores ---- */

/* `lvalue = value`, with the write barrier. Evaluates `value` first. The types are checked as
 * in an assignment, though C++ also takes a `void *`. Harmless on a slot outside the heap. It
 * orders nothing between threads. [never collects] [thread-safe: as an assignment is] */
#define GCS_STORE(lvalue, value) GCS_STORE_(lvalue, value, GCS_SOURCE_(#lvalue, __LINE__))

/* memmove for `count` elements that hold references. [never collects] [thread-safe: as memmove is]
 */
void gcs_copy(void *to, const void *from, const gcs_type *element, size_t count);
void gcs_copy_refs(void **to, void *const *from, size_t count);

/* Atomically stores `desired` if the slot holds `expected`. Returns nonzero if it did. [never
 * collects] [thread-safe] */
int gcs_compare_and_swap(void *slot_address, void *expected, void *desired);

/* ---- Roots ---- */

/* Registers one slot, or `count` adjacent slots, outside the heap. Plain assignment writes them.
 * Returns 0, or prints the cause and returns -1 if they overlap a different root. [never collects]
 * [thread-safe] */
int gcs_add_root(void *slot_address, const char *name);
int gcs_add_root_range(void *first_slot, size_t count, const char *name);

/* The same for `count` elements of any type, such as tagged values or structs. [never collects]
 * [thread-safe] */
int gcs_add_root_array(void *first, const gcs_type *element, size_t count, const char *name);

/* Roots of changing length, with room for `capacity` elements. The program keeps a variable with a
 * pointer just past those in use, or an integer with their number, and passes its address. The
 * other elements keep nothing alive and are not updated, so write one before it comes into use
 * again. [never collects] [thread-safe] */
int gcs_add_root_stack(void *first, const gcs_type *element, size_t capacity,
                       const void *top_address, const char *name);
int gcs_add_root_list(void *first, const gcs_type *element, size_t capacity,
                      const void *length_address, size_t length_size, const char *name);

/* Takes the address that was registered. Returns 0, or -1 if it is not a root. [never collects]
 * [thread-safe] */
int gcs_remove_root(void *slot_address);

/* ---- Handles ---- */

typedef struct gcs_handle gcs_handle;

typedef enum gcs_handle_kind {
    GCS_HANDLE_STRONG,
    GCS_HANDLE_PINNED,   /* strong, and the object does not move */
    GCS_HANDLE_WEAK,     /* cleared once the object is dead, before its finalizer runs */
    GCS_HANDLE_WEAK_LONG /* cleared only when no finalizer can bring it back */
} gcs_handle_kind;

/* Both return NULL when out of memory. A dependent handle (an ephemeron) keeps `value` alive for
 * as long as something else keeps `key` alive; then both are cleared. [never collects]
 * [thread-safe] */
gcs_handle *gcs_handle_new(void *object, gcs_handle_kind kind);
gcs_handle *gcs_handle_new_dependent(void *key, void *value);

/* The object or the key, a dependent handle's value, and a new object or key. [never collects]
 * [thread-safe] */
void *gcs_handle_get(const gcs_handle *handle);
void *gcs_handle_value(const gcs_handle *handle);
void gcs_handle_set(gcs_handle *handle, void *object);

/* [never collects] [thread-safe: while no other thread uses this handle] */
void gcs_handle_free(gcs_handle *handle);

/* ---- Weak tables ----
 * A hash table of objects that it does not keep alive, as for interning. An entry goes when a
 * GCS_HANDLE_WEAK would be cleared. A young collection's cost depends only on the young entries. */

typedef struct gcs_weak_table gcs_weak_table;

/* NULL when out of memory. [never collects] [thread-safe] */
gcs_weak_table *gcs_weak_table_new(void);

/* An object that was added with `hash` and for which matches(object, key) is nonzero, or NULL.
 * `matches` must not use the table. The hash must not depend on an
 * address. [never collects] [thread-safe: one thread at a time for each table] */
void *gcs_weak_table_find(gcs_weak_table *table, uint64_t hash,
                          int (*matches)(const void *object, const void *key), const void *key);

/* Adding does not look for an equal object. Both return 0, or -1 if there is no memory or no such
 * entry. The count includes objects that have not yet been found dead.
 * [never collects] [thread-safe: one thread at a time for each table] */
int gcs_weak_table_add(gcs_weak_table *table, uint64_t hash, void *object);
int gcs_weak_table_remove(gcs_weak_table *table, uint64_t hash, const void *object);
size_t gcs_weak_table_count(const gcs_weak_table *table);
void gcs_weak_table_free(gcs_weak_table *table);

/* ---- Finalization ---- */

/* The first is what a Dispose function calls. The second undoes it, or arms a finalizer that has
 * run. [never collects] [thread-safe] */
void gcs_suppress_finalizer(void *object);
void gcs_reregister_finalizer(void *object);

/* Returns once those now queued have run, and they may allocate. [may collect] [thread-safe] */
void gcs_wait_for_finalizers(void);

/* ---- Threads and fibers ---- */

/* Returns 0, or -1. Calls nest. A thread that exits is detached for it, after its cleanup handlers
 * and destructors have run. [never collects] [thread-safe] */
int gcs_thread_attach(void);
void gcs_thread_detach(void);

/* Returns call(argument). Meanwhile the thread gets no suspend signal, so no EINTR from it. `call`
 * must not use this API or any reference field; it may use the bytes of objects that its callers
 * point to. It may be cancelled or throw, but must not longjmp out. A background collection may end
 * meanwhile. [may collect] [thread-safe] */
void *gcs_blocking(void *(*call)(void *), void *argument);

typedef struct gcs_stack gcs_stack;

/* Registers a fiber's stack, lowest address first. Returns NULL when out of memory. It may serve
 * one fiber after another. Every pause scans it, so remove it when it is no longer needed. [never
 * collects] [thread-safe] */
gcs_stack *gcs_add_stack(void *base, size_t size);
void gcs_remove_stack(gcs_stack *stack);

/* Calls swap(argument), which leaves the current stack (swapcontext, say) and returns when the
 * stack is resumed, which for a fiber's may be on another attached thread. Saves the registers
 * where the collector sees them, and clears the stack's dead frames. [never collects] [thread-safe]
 */
void gcs_switch_stack(void (*swap)(void *), void *argument);

/* Promises that, in this process, a stack that will be resumed is only ever left through
 * gcs_switch_stack. Pauses then scan just the part of an idle stack that is in use, and not every
 * page that it has touched. That matters with thousands of fibers. [never collects] [thread-safe]
 */
void gcs_trust_stack_switches(void);

/* ---- Collection ---- */

/* Collects `generation` (0 to 2) and those younger, and returns when that is done. [may collect]
 * [thread-safe] */
void gcs_collect(int generation);

enum {
    GCS_COLLECT_COMPACT = 1,       /* compact gen2, and give free memory back at once */
    GCS_COLLECT_COMPACT_LARGE = 2, /* compact the large object heap too */
    GCS_COLLECT_BACKGROUND = 4     /* only start it, if background collection is on */
};

/* Collects all generations. [may collect] [thread-safe] */
void gcs_collect_full(unsigned flags);

/* Declares native memory that objects own, so that its growth starts collections too. [may collect]
 * [thread-safe] */
void gcs_add_memory_pressure(size_t bytes);
void gcs_remove_memory_pressure(size_t bytes);

/* Between these, nothing collects unless the process allocates more than `bytes`, counted as in
 * allocated_bytes below, or asks for a collection. Begin returns -1 if that much is not available
 * or a region is open; end returns -1 if the region did not hold. [may collect] [thread-safe: the
 * process has one region] */
int gcs_no_gc_begin(size_t bytes);
int gcs_no_gc_end(void);

/* ---- Observation ---- */

typedef struct gcs_stats {
    uint64_t collections[3]; /* by the oldest generation collected, each counted once */
    uint64_t background_collections, compacting_collections;
    uint64_t pause_total_ns, pause_longest_ns;
    uint64_t snapshot_pause_total_ns; /* not part of the two above */
    uint64_t allocated_bytes;         /* since gcs_init, headers included */
    uint64_t generation_bytes[3];     /* objects not yet found dead */
    uint64_t large_bytes, pinned_bytes;
    uint64_t committed_bytes;
    uint64_t handles, finalizers_pending, finalizers_run, threads;
} gcs_stats;

/* `size` is sizeof *stats. [never collects] [thread-safe] */
void gcs_get_stats(gcs_stats *stats, size_t size);

/* Writes the heap's graph, without its contents, as a .gcsnap. Never overwrites. Returns 0, or -1
 * with errno set. It stops the other threads, but frees and moves nothing. [never collects]
 * [thread-safe] */
int gcs_snapshot(const char *path);

/* The same, with the declared scalar fields and every array or tail of bytes. These may hold
 * secrets. [never collects] [thread-safe] */
int gcs_snapshot_with_values(const char *path);

/* Put a moment, or a stretch of this thread's work, on a recording's timeline. Spans nest. [never
 * collects] [thread-safe] */
void gcs_marker(const char *name);
void gcs_span_begin(const char *name);
void gcs_span_end(void);

typedef struct gcs_frame {
    const char *function;
    const char *file; /* or NULL */
    uint32_t line;    /* or 0 */
} gcs_frame;

/* A language runtime's own stacks, for profiles. `walk` fills in the calling thread's frames,
 * innermost first, and returns how many; 0 selects the native stack. It must not allocate from
 * this heap. The strings are copied. [never collects] [thread-safe] */
void gcs_set_frame_walker(size_t (*walk)(gcs_frame *frames, size_t capacity));

#include <gcscope/values.h>

#include <gcscope/inline.h>

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
