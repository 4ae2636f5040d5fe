/* The shadow graph. An object is a row of words, and its shadow is a copy of them in which each
 * reference is to the target's shadow. Word 0 is the object's own shadow, tagged. */
#pragma once

#include "tests/support/collector/model/model.h"

#include <gcscope/gc.h>
#include <pthread.h>

enum shape {
    SHAPE_NODE,
    SHAPE_WIDE,
    SHAPE_REFS,
    SHAPE_BYTES,
    SHAPE_RECORDS,
    SHAPE_FLEXIBLE,
    SHAPE_PINNED,
    SHAPE_FINALIZABLE,
    /* Its finalizer brings it back. Its one child is its own, so nothing else comes back with it,
     * and for every other object to be seen dead is final. */
    SHAPE_PHOENIX,
    SHAPE_COUNT
};

struct shadow {
    pthread_mutex_t lock; /* makes a change to the object and to its shadow one step */
    struct shadow *next;  /* in the list of all */
    enum shape shape;
    size_t length, word_count;
    uintptr_t first_address;
    int64_t hash;            /* -1 until asked for */
    gcs_handle *watch;       /* long weak, on some objects: shows that they are freed */
    gcs_handle *dependent;   /* with this object as its key */
    struct shadow *attached; /* the value of that */
    bool finalizer_armed;
    _Atomic bool seen_dead; /* finalized, or a weak handle to it was cleared */
    uint64_t visit;         /* the last walk that reached it */
    uintptr_t words[];
};

/* An object with its shadow; or, with no shadow, any other word that a reference field may hold. */
struct pair {
    uintptr_t *object;
    struct shadow *shadow;
};

extern const struct model_options *model_options;
extern struct model_counts model_counts;
extern struct shadow *_Atomic all_shadows;

#define MODEL_CHECK(condition, shadow, what) ((condition) ? (void)0 : model_fail(shadow, what))
_Noreturn void model_fail(const struct shadow *shadow, const char *what);

/* Each thread has its own sequence. */
void model_seed(uint64_t seed);
uint64_t model_random(uint64_t bound);

void shadow_define_types(void);
const gcs_type *shadow_element_type(enum shape shape); /* NULL unless it is an array of records */
size_t shadow_element_words(enum shape shape);
bool shadow_is_reference(const struct shadow *shadow, size_t word);

/* Both members are NULL if the heap is full. */
struct pair shadow_allocate(enum shape shape, size_t length);

/* NULL, a tagged integer or a foreign pointer. `bait` is an address for the integer to look like.
 */
struct pair shadow_random_scalar(const void *bait);

/* Checks that `object` is the one that `shadow` stands for. */
struct pair shadow_identify(void *object, struct shadow *shadow);

/* With the holder's lock held: compare a word with its shadow, or write both. For a word that is no
 * reference, the value has no shadow. */
struct pair shadow_load(struct pair holder, size_t word);
void shadow_store(struct pair holder, size_t word, struct pair value);
void shadow_note_store(struct pair holder, size_t word, struct pair value); /* the shadow alone */

/* With the lock held: the value of the dependent handle whose key is `key`, if there is one. */
struct pair shadow_load_attached(struct pair key);
