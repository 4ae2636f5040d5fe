/* Values in each form, as runtimes have them, for the suites that test those. */
#pragma once

#include <gcscope/gc.h>

/* NaN-boxing: any word without all of these bits is a double or a constant. */
#define BOX_TAG UINT64_C(0xfffc000000000000)
static const gcs_form boxed_form = GCS_TAGGED_WORD(BOX_TAG, BOX_TAG);

static inline uint64_t box(const void *object)
{
    return BOX_TAG | (uintptr_t)object;
}

static inline void *unbox(uint64_t word)
{
    return (void *)(uintptr_t)(word & ~BOX_TAG);
}

/* Low tags: an integer has 0, and so looks just like an address. */
enum { LOW_MASK = 7, LOW_PAIR = 1, LOW_OTHER = 5 };
static const gcs_form low_form = GCS_TAGGED_WORD(LOW_MASK, LOW_PAIR, LOW_OTHER);

enum variant_kind { VARIANT_NIL, VARIANT_TEXT = 2, VARIANT_INTEGER, VARIANT_OBJECT };

struct variant {
    uint16_t unrelated;
    uint8_t kind;
    union {
        uintptr_t integer;
        void *object;
    } as;
};

static const gcs_form variant_form =
    GCS_TAGGED_UNION(struct variant, kind, as.object, VARIANT_TEXT, VARIANT_OBJECT);

static inline struct variant variant_of(void *object)
{
    return (struct variant){ .unrelated = 0xffff, .kind = VARIANT_OBJECT, .as.object = object };
}

static inline struct variant variant_integer(uintptr_t integer)
{
    return (struct variant){ .kind = VARIANT_INTEGER, .as.integer = integer };
}

/* What only a callback can describe: variants in malloc memory, and a pointer that is inverted. */
struct bag {
    struct variant *items;
    size_t count;
    uintptr_t inverted;
};

static const gcs_type *variant_type, *boxed_type;

static inline void trace_bag(void *value, gcs_tracer *tracer)
{
    struct bag *bag = value;
    uintptr_t pointer = ~bag->inverted;

    gcs_trace_array(tracer, bag->items, variant_type, bag->count);
    gcs_trace(tracer, &pointer);
    if (pointer != ~bag->inverted)
        bag->inverted = ~pointer;
}

static const gcs_form bag_form = GCS_TRACED(struct bag, trace_bag);

static inline void define_value_types(void)
{
    variant_type = gcs_define_value_type("variant", &variant_form);
    boxed_type = gcs_define_value_type("boxed", &boxed_form);
}
