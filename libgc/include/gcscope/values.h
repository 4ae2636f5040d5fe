/* Values as language runtimes have them: tagged pointers, NaN-boxed words, tagged unions, interior
 * pointers, and anything else through a callback. Include <gcscope/gc.h>, not this. The marks in
 * square brackets are explained there, and docs/porting.md shows each form in use. */
#ifndef GCSCOPE_VALUES_H
#define GCSCOPE_VALUES_H

#ifndef GCSCOPE_GC_H
#error "include <gcscope/gc.h>"
#endif

/* ---- Forms ----
 * A form says when a value is a reference, and where its address is. Define one as a static
 * constant, with one of the four macros below. A reference in any form may also be NULL or point
 * outside the heap. */

typedef struct gcs_tracer gcs_tracer;

enum { GCS_MOST_TAGS = 16 };

struct gcs_form {
    size_t size, pointer_offset, tag_offset, tag_size;
    void (*trace)(void *value, gcs_tracer *tracer);
    uint64_t tag_mask;
    size_t tag_count;
    uint64_t tags[GCS_MOST_TAGS];
};

// clang-format off
/* A 64-bit word that is a reference when `word & tag_mask` is one of the tags that follow. Its
 * address is then `word & ~tag_mask`. The mask may have bits 0 to 2 and 47 to 63, so this covers
 * both low tags and NaN-boxing. */
#define GCS_TAGGED_WORD(tag_mask, ...) \
    { 8, 0, 0, 8, NULL, tag_mask, GCS_COUNT_(__VA_ARGS__), { __VA_ARGS__ } }

/* A struct whose member `pointer` is a reference when its member `tag` is one of the tags that
 * follow. */
#define GCS_TAGGED_UNION(type, tag, pointer, ...) \
    GCS_TAGGED_UNION_MASKED(type, tag, pointer, UINT64_MAX, __VA_ARGS__)

/* The same, when `tag & tag_mask` is one of them. */
#define GCS_TAGGED_UNION_MASKED(type, tag, pointer, tag_mask, ...)                      \
    { sizeof(type), offsetof(type, pointer), offsetof(type, tag), sizeof(((type *)0)->tag), \
      NULL, tag_mask, GCS_COUNT_(__VA_ARGS__), { __VA_ARGS__ } }

/* A value of `type` whose references `callback` reports: see "Trace callbacks" below. */
#define GCS_TRACED(type, callback) { sizeof(type), 0, 0, 0, callback, 0, 0, { 0 } }

/* ---- Fields ---- These go in a type's list of fields, beside GCS_FIELD. */

/* A member that is a value of `form`, a pointer to a gcs_form, or a fixed array of such values. */
#define GCS_VALUE(type, member, form)                                                   \
    { #member, offsetof(type, member),                                                  \
      (gcs_field_kind)(GCS_FIELD_VALUE_ + (sizeof(((type *)0)->member) << GCS_SCALAR_SIZE_SHIFT_)), \
      form }

/* One value that is no single member, such as a tag and a pointer among a struct's other fields. */
#define GCS_VALUE_AT(name, offset, form) { name, offset, (gcs_field_kind)GCS_FIELD_VALUE_, form }

/* A pointer to any byte of an object, or just past its end. It keeps the whole object alive, and
 * follows it when it moves. Tracing one costs several times as much as tracing a GCS_FIELD. */
#define GCS_INTERIOR(type, member) \
    { #member, offsetof(type, member), (gcs_field_kind)GCS_FIELD_INTERIOR_, NULL }
// clang-format on

/* The type of one value, for arrays, tails and roots. A malformed form prints the cause and gives
 * NULL. [never collects] [thread-safe] */
const gcs_type *gcs_define_value_type(const char *name, const gcs_form *form);

/* `lvalue = value`, with the write barrier, for a tagged word, a tagged union, an interior pointer,
 * or a struct of up to 256 bytes that has any mix of them and of plain references. Store a union
 * whole, whatever it holds before and after. Evaluates `value` first. Harmless outside the heap.
 * [never collects] [thread-safe: as an assignment is] */
#define GCS_STORE_VALUE(lvalue, ...) GCS_STORE_VALUE_(lvalue, (__VA_ARGS__))

/* gcs_compare_and_swap for a tagged word or an interior pointer. [never collects] [thread-safe] */
int gcs_compare_and_swap_value(void *slot_address, uint64_t expected, uint64_t desired);

/* ---- Trace callbacks ----
 * A callback is given the address of its value, and reports each reference that the value holds,
 * whether in itself or in malloc memory that only it uses. It runs on any thread, at any time but
 * between gcs_begin_change and gcs_end_change, and must cope with a value that is still all zeros.
 * It must not take a lock, use malloc or make any call but these two. Of an object that it refers
 * to, it may read only what is no reference, and only before it reports that object. */

/* Reports a plain reference, and updates the slot if its object moves. For an encoding of your own,
 * pass a decoded copy, and write it back only if it has changed. [never collects] [thread-safe:
 * only inside a callback] */
void gcs_trace(gcs_tracer *tracer, void *slot_address);

/* Reports the references in `count` elements of a type. [never collects] [thread-safe: only inside
 * a callback] */
void gcs_trace_array(gcs_tracer *tracer, void *first, const gcs_type *element, size_t count);

/* The write barrier of a traced value, given its address. Every change to what the callback reads
 * goes between these two. No pause can begin there, so make only assignments and copies: do not
 * allocate, use malloc, block, or make another call of this library.
 * [never collects] [thread-safe: one thread at a time for each value] */
static inline void gcs_begin_change(void *value);
static inline void gcs_end_change(void);

#endif
