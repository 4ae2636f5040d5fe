#include "tests/support/collector/model/shadow.h"

#include "tests/support/collector/model/anchors.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { FOREIGN_WORDS = 16, WATCH_EVERY = 4, WORD = sizeof(uintptr_t) };

/* The fixed words, then elements; a bit for each word that is a reference. */
static const struct layout {
    const char *name;
    size_t fixed_words;
    uint64_t fixed_references;
    size_t element_words;
    uint64_t element_references;
} layouts[SHAPE_COUNT] = {
    [SHAPE_NODE] = { "node", 4, 0xa, 0, 0 },
    [SHAPE_WIDE] = { "wide", 64, 0x8000010403000012, 0, 0 },
    [SHAPE_REFS] = { "refs", 0, 0, 1, 1 },
    [SHAPE_BYTES] = { "bytes", 0, 0, 1, 0 },
    [SHAPE_RECORDS] = { "record", 0, 0, 3, 2 },
    [SHAPE_FLEXIBLE] = { "flexible", 3, 4, 2, 1 },
    [SHAPE_PINNED] = { "pinned", 0, 0, 1, 1 },
    [SHAPE_FINALIZABLE] = { "finalizable", 3, 6, 0, 0 },
    [SHAPE_PHOENIX] = { "phoenix", 2, 2, 0, 0 },
};

const struct model_options *model_options;
struct model_counts model_counts;
struct shadow *_Atomic all_shadows;

static const gcs_type *object_types[SHAPE_COUNT], *element_types[SHAPE_COUNT];
static uintptr_t foreign[FOREIGN_WORDS];
static _Thread_local uint64_t random_state;

void model_fail(const struct shadow *shadow, const char *what)
{
    fprintf(stderr, "model: %s: a %s object of %zu words, first at %#lx (seed %llu)\n", what,
            layouts[shadow->shape].name, shadow->word_count, shadow->first_address,
            (unsigned long long)model_options->seed);
    abort();
}

void model_seed(uint64_t seed)
{
    random_state = seed;
}

/* SplitMix64. */
uint64_t model_random(uint64_t bound)
{
    uint64_t bits = random_state += 0x9e3779b97f4a7c15u;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return (unsigned __int128)(bits ^ bits >> 31) * bound >> 64;
}

static void finalize(void *object)
{
    struct pair dead = { object, (struct shadow *)(*(uintptr_t *)object - 1) };
    pthread_mutex_lock(&dead.shadow->lock);
    MODEL_CHECK(dead.shadow->finalizer_armed, dead.shadow, "finalized twice, or though suppressed");
    dead.shadow->finalizer_armed = false;
    for (size_t word = 0; word < dead.shadow->word_count; word++)
        shadow_load(dead, word);
    pthread_mutex_unlock(&dead.shadow->lock);

    if (dead.shadow->shape == SHAPE_PHOENIX) {
        anchor_set(model_counts.resurrected++ % ROOT_RANGE_ANCHORS, dead);
    } else {
        dead.shadow->seen_dead = true;
    }
    model_counts.finalized++;
}

static const gcs_type *define_words(gcs_type_spec spec, size_t words, uint64_t references)
{
    char names[64][8];
    gcs_field fields[64];
    for (size_t word = 0; word < words; word++)
        if (references >> word & 1) {
            snprintf(names[word], sizeof names[word], "word%d", (int)word);
            fields[spec.field_count++] = (gcs_field){ .name = names[word], .offset = word * WORD };
        }
    spec.size = sizeof spec;
    spec.object_size = words * WORD;
    spec.fields = fields;
    return gcs_define_type_from(&spec);
}

void shadow_define_types(void)
{
    element_types[SHAPE_REFS] = element_types[SHAPE_PINNED] = gcs_reference_type();
    for (enum shape shape = 0; shape < SHAPE_COUNT; shape++) {
        const struct layout *layout = &layouts[shape];
        gcs_type_spec spec = { .name = layout->name };
        if (layout->element_words > 1)
            spec.tail = define_words(spec, layout->element_words, layout->element_references);
        if (shape >= SHAPE_FINALIZABLE)
            spec.finalizer = finalize;
        if (layout->fixed_words > 0)
            object_types[shape] = define_words(spec, layout->fixed_words, layout->fixed_references);
        else if (spec.tail)
            element_types[shape] = spec.tail;
    }
}

const gcs_type *shadow_element_type(enum shape shape)
{
    return element_types[shape];
}

size_t shadow_element_words(enum shape shape)
{
    return layouts[shape].element_words;
}

bool shadow_is_reference(const struct shadow *shadow, size_t word)
{
    const struct layout *layout = &layouts[shadow->shape];
    if (word < layout->fixed_words)
        return layout->fixed_references >> word & 1;
    return layout->element_references >> (word - layout->fixed_words) % layout->element_words & 1;
}

static void *allocate(enum shape shape, size_t length)
{
    switch (shape) {
    case SHAPE_REFS:
        return gcs_new_refs(length);
    case SHAPE_BYTES:
        return gcs_new_bytes(length * WORD);
    case SHAPE_RECORDS:
        return gcs_new_array(element_types[shape], length);
    case SHAPE_FLEXIBLE:
        return gcs_new_flexible(object_types[shape], length);
    case SHAPE_PINNED:
        return gcs_new_pinned(element_types[shape], length);
    default:
        return gcs_new(object_types[shape]);
    }
}

struct pair shadow_allocate(enum shape shape, size_t length)
{
    const struct layout *layout = &layouts[shape];
    length = layout->element_words ? length : 0;
    uintptr_t *object = allocate(shape, length);
    if (!object) {
        model_counts.refused++;
        return (struct pair){ 0 };
    }
    size_t word_count = layout->fixed_words + length * layout->element_words;
    struct shadow *shadow = calloc(1, sizeof *shadow + word_count * WORD);
    if (!shadow)
        abort();
    *shadow = (struct shadow){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .shape = shape,
        .length = shape == SHAPE_BYTES ? length * WORD : length,
        .word_count = word_count,
        .first_address = (uintptr_t)object,
        .hash = -1,
        .finalizer_armed = shape >= SHAPE_FINALIZABLE,
    };
    for (size_t word = 0; word < word_count; word++)
        MODEL_CHECK(object[word] == 0, shadow, "not zeroed");
    object[0] = shadow->words[0] = (uintptr_t)shadow + 1;
    if (model_random(WATCH_EVERY) == 0)
        shadow->watch = gcs_handle_new(object, GCS_HANDLE_WEAK_LONG);
    shadow->next = atomic_exchange(&all_shadows, shadow);
    return (struct pair){ object, shadow };
}

struct pair shadow_random_scalar(const void *bait)
{
    switch (model_random(4)) {
    case 0:
        return (struct pair){ .object = &foreign[model_random(FOREIGN_WORDS)] };
    case 1:
        return (struct pair){ .object = (uintptr_t *)((uintptr_t)bait + 1 + model_random(7)) };
    default:
        return (struct pair){ 0 };
    }
}

struct pair shadow_identify(void *object, struct shadow *shadow)
{
    MODEL_CHECK(object, shadow, "a reference became NULL");
    MODEL_CHECK(*(uintptr_t *)object == (uintptr_t)shadow + 1, shadow, "a reference went astray");
    return (struct pair){ object, shadow };
}

struct pair shadow_load(struct pair holder, size_t word)
{
    uintptr_t expected = holder.shadow->words[word];
    uintptr_t *found = (uintptr_t *)((volatile uintptr_t *)holder.object)[word];
    bool is_scalar = !expected || expected % WORD || expected - (uintptr_t)foreign < sizeof foreign;
    if (!is_scalar && shadow_is_reference(holder.shadow, word))
        return shadow_identify(found, (struct shadow *)expected);
    MODEL_CHECK((uintptr_t)found == expected, holder.shadow, "a word changed");
    return (struct pair){ .object = found };
}

void shadow_note_store(struct pair holder, size_t word, struct pair value)
{
    holder.shadow->words[word] = value.shadow ? (uintptr_t)value.shadow : (uintptr_t)value.object;
}

void shadow_store(struct pair holder, size_t word, struct pair value)
{
    void **slot = (void **)&holder.object[word];
    if (!shadow_is_reference(holder.shadow, word) ||
        (model_options->planted == FAULT_MISSING_BARRIER && holder.shadow->shape == SHAPE_NODE))
        *slot = value.object;
    else
        GCS_STORE(*slot, value.object);
    shadow_note_store(holder, word, value);
}

struct pair shadow_load_attached(struct pair key)
{
    const struct shadow *shadow = key.shadow;
    if (!shadow->dependent)
        return (struct pair){ 0 };
    MODEL_CHECK(gcs_handle_get(shadow->dependent) == key.object, shadow, "a key was lost");
    struct pair value = shadow_identify(gcs_handle_value(shadow->dependent), shadow->attached);
    gcs_keep_alive(key.object);
    return value;
}
