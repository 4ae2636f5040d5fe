#include "tests/support/collector/model/worker.h"

#include "tests/support/collector/model/anchors.h"
#include "tests/support/collector/model/detours.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { LARGE_WORDS = 85000 / sizeof(uintptr_t), BYTES_A_SHELF_SLOT = 1024 };

static struct pair any_value(const struct hand *hand)
{
    struct pair held = hand_any(hand);
    return model_random(5) ? held : shadow_random_scalar(held.object);
}

/* Not word 0, and more often a reference than not. 0 if it has none to change. */
static size_t any_word(const struct shadow *shadow)
{
    if (shadow->word_count == 1 || shadow->shape == SHAPE_PHOENIX)
        return 0;
    size_t word = 0;
    for (int tries = 0; tries < 4 && (!word || !shadow_is_reference(shadow, word)); tries++)
        word = 1 + model_random(shadow->word_count - 1);
    return word;
}

/* Lengths gather round the sizes where an allocator changes its ways. */
static size_t any_length(enum shape shape)
{
    uint64_t choice = model_random(400);
    size_t words = choice == 0   ? LARGE_WORDS + model_random(3 * LARGE_WORDS)
                   : choice == 1 ? LARGE_WORDS - 4 + model_random(8)
                   : choice < 4  ? model_random(LARGE_WORDS)
                   : choice < 8  ? 508 + model_random(8)
                   : choice < 60 ? model_random(80)
                                 : model_random(8);
    return 1 + words / (shadow_element_words(shape) ? shadow_element_words(shape) : 1);
}

static void write_word(struct hand *hand, struct pair holder, size_t word)
{
    struct pair value = any_value(hand);
    /* Plain data that looks like a reference must be neither followed nor updated. */
    if (!shadow_is_reference(holder.shadow, word))
        value.shadow = NULL;
    shadow_store(holder, word, value);
}

static void create(struct hand *hand)
{
    enum shape shape = model_random(2) ? SHAPE_NODE : (enum shape)model_random(SHAPE_COUNT);
    struct pair made = shadow_allocate(shape, any_length(shape));
    if (!made.shadow)
        return;
    pthread_mutex_lock(&made.shadow->lock);
    if (shape == SHAPE_PHOENIX)
        shadow_store(made, 1, shadow_allocate(SHAPE_BYTES, 2));
    for (size_t word; model_random(2) && (word = any_word(made.shadow));)
        write_word(hand, made, word);
    pthread_mutex_unlock(&made.shadow->lock);
    hand_hold(hand, made);
}

static void store(struct hand *hand, struct pair holder)
{
    size_t word = any_word(holder.shadow);
    if (word)
        write_word(hand, holder, word);
}

static void load(struct hand *hand, struct pair holder)
{
    size_t word = any_word(holder.shadow);
    if (word)
        hand_hold(hand, shadow_load(holder, word));
}

/* Puts new nodes in front of `list`, some of them pointing to what is at hand. */
static struct pair lengthen(struct hand *hand, struct pair list)
{
    for (uint64_t count = 1 + model_random(40); count > 0; count--) {
        struct pair node = shadow_allocate(SHAPE_NODE, 0);
        if (!node.shadow)
            break;
        size_t link = model_random(2) ? 1 : 3;
        shadow_store(node, link, list);
        if (model_random(16) == 0)
            write_word(hand, node, 4 - link);
        list = node;
    }
    return list;
}

static void grow(struct hand *hand, struct pair holder)
{
    size_t word = any_word(holder.shadow);
    if (word && shadow_is_reference(holder.shadow, word))
        shadow_store(holder, word, lengthen(hand, shadow_load(holder, word)));
}

static void on_shelf(struct hand *hand, void (*act)(struct hand *hand, struct pair locked))
{
    struct pair shelf = anchor_get(SHELF_ANCHOR, false);
    pthread_mutex_lock(&shelf.shadow->lock);
    act(hand, shelf);
    pthread_mutex_unlock(&shelf.shadow->lock);
}

static void replace_list(struct hand *hand, struct pair holder)
{
    shadow_store(holder, any_word(holder.shadow), lengthen(hand, hand_any(hand)));
}

static void put_on_shelf(struct hand *hand)
{
    on_shelf(hand, replace_list);
}

static void take_from_shelf(struct hand *hand)
{
    on_shelf(hand, load);
}

void model_stock_shelf(void)
{
    struct hand hand = { 0 };
    struct pair shelf = anchor_get(SHELF_ANCHOR, false);
    if (!shelf.shadow)
        shelf = shadow_allocate(SHAPE_REFS, 2 + model_options->live_bytes / BYTES_A_SHELF_SLOT);
    if (!shelf.shadow)
        abort();
    anchor_set(SHELF_ANCHOR, shelf);
    for (size_t word = 1; word < shelf.shadow->word_count; word++) {
        if (shadow_load(shelf, word).shadow)
            continue;
        create(&hand);
        shadow_store(shelf, word, lengthen(&hand, hand_any(&hand)));
    }
}

static void swap(struct hand *hand, struct pair holder)
{
    size_t word = any_word(holder.shadow);
    if (!word || !shadow_is_reference(holder.shadow, word))
        return;
    struct pair present = shadow_load(holder, word), desired = any_value(hand);
    struct pair expected = model_random(4) ? present : any_value(hand);
    bool swapped = gcs_compare_and_swap(&holder.object[word], expected.object, desired.object);
    MODEL_CHECK(swapped == (expected.object == present.object), holder.shadow, "a swap erred");
    if (swapped)
        shadow_note_store(holder, word, desired);
}

/* From another array of the same shape if one is at hand, or else within this one. */
static void copy(struct hand *hand, struct pair to)
{
    enum shape shape = to.shadow->shape;
    if (!shadow_element_type(shape) || to.shadow->length < 2)
        return;
    struct pair from = hand_any(hand);
    bool other = from.shadow && from.shadow != to.shadow && from.shadow->shape == shape &&
                 from.shadow->length > 1 && pthread_mutex_trylock(&from.shadow->lock) == 0;
    if (!other)
        from = to;
    size_t shorter =
        to.shadow->length < from.shadow->length ? to.shadow->length : from.shadow->length;
    size_t count = model_random(shorter), width = shadow_element_words(shape);
    size_t source = width * (1 + model_random(from.shadow->length - count));
    size_t target = width * (1 + model_random(to.shadow->length - count));
    if (shape == SHAPE_REFS)
        gcs_copy_refs((void **)&to.object[target], (void **)&from.object[source], count);
    else
        gcs_copy(&to.object[target], &from.object[source], shadow_element_type(shape), count);
    memmove(&to.shadow->words[target], &from.shadow->words[source],
            count * width * sizeof(uintptr_t));
    if (other)
        pthread_mutex_unlock(&from.shadow->lock);
}

static void use_dependent(struct hand *hand, struct pair key)
{
    struct pair value = hand_any(hand);
    if (key.shadow->dependent || !value.shadow || key.shadow->shape == SHAPE_PHOENIX) {
        hand_hold(hand, shadow_load_attached(key));
        return;
    }
    key.shadow->dependent = gcs_handle_new_dependent(key.object, value.object);
    key.shadow->attached = value.shadow;
}

static void hash(struct hand *hand, struct pair pair)
{
    (void)hand;
    int64_t now = gcs_identity_hash(pair.object);
    MODEL_CHECK(pair.shadow->hash < 0 || pair.shadow->hash == now, pair.shadow, "its hash changed");
    pair.shadow->hash = now;
}

static void toggle_finalizer(struct hand *hand, struct pair pair)
{
    (void)hand;
    if (pair.shadow->shape < SHAPE_FINALIZABLE)
        return;
    (pair.shadow->finalizer_armed ? gcs_suppress_finalizer : gcs_reregister_finalizer)(pair.object);
    pair.shadow->finalizer_armed = !pair.shadow->finalizer_armed;
}

static void take_from_anchor(struct hand *hand)
{
    hand_hold(hand, anchor_get(model_random(SHELF_ANCHOR), true));
}

static void put_in_anchor(struct hand *hand)
{
    (model_random(2) ? anchor_set : anchor_replace)(model_random(SHELF_ANCHOR), hand_any(hand));
}

/* With no lock and no shadow, so that other threads stop this one inside the inline code. */
static void make_garbage(struct hand *hand)
{
    struct pair tail = hand_any(hand);
    void **list = (void **)tail.object;
    uintptr_t count = 0;
    for (uintptr_t goal = model_random(2000); count < goal; count++) {
        void **cell = gcs_new_refs(2 + count % 8);
        if (!cell)
            break;
        GCS_STORE(cell[0], (void *)(count * 2 + 1));
        GCS_STORE(cell[1], list);
        list = cell;
    }
    for (; tail.shadow && count-- > 0; list = list[1])
        MODEL_CHECK(list[0] == (void *)(count * 2 + 1), tail.shadow, "a list to it broke");
    if (tail.shadow)
        shadow_identify(list, tail.shadow);
}

static void *yield(void *unused)
{
    sched_yield();
    return unused;
}

static void block(struct hand *hand)
{
    (void)hand;
    gcs_blocking(yield, NULL);
}

/* Any twenty in a row are of every kind. */
static void collect(void)
{
    static _Atomic uint64_t turn;
    uint64_t choice = turn++ * 7 % 20;
    if (choice < 13)
        gcs_collect(choice < 9 ? 0 : 1);
    else if (choice < 17)
        gcs_collect_full(GCS_COLLECT_BACKGROUND);
    else if (choice < 18)
        gcs_collect(2);
    else
        gcs_collect_full(GCS_COLLECT_COMPACT | (choice % 2 ? GCS_COLLECT_COMPACT_LARGE : 0));
}

static void exhaust_memory(struct hand *hand)
{
    (void)hand;
    if (!model_options->exhaust_memory)
        return;
    size_t size = model_random(2) ? 16000 : 250000;
    void **hoard = NULL, **more;
    for (void *bytes; (bytes = gcs_new_bytes(size)) && (more = gcs_new_refs(2)); hoard = more) {
        GCS_STORE(more[0], hoard);
        GCS_STORE(more[1], bytes);
    }
    model_counts.refused++;
}

static void take_steps(struct hand *hand, int count);

static void take_a_few_steps(struct hand *hand)
{
    take_steps(hand, 1 + (int)model_random(30));
    if (model_random(8) == 0)
        collect();
}

/* A detour takes as long as thousands of steps, so a long epoch has no more than a short one. */
static void take_detour(struct hand *hand)
{
    enum { SHORT_EPOCH_STEPS = 16000 };

    if (model_random((uint64_t)model_options->steps * model_options->threads) < SHORT_EPOCH_STEPS)
        detour_take(hand, take_a_few_steps);
}

static const struct step {
    int weight;
    void (*alone)(struct hand *hand);
    void (*on_object)(struct hand *hand, struct pair locked);
} steps[] = {
    { 2000, .alone = create },
    { 700, .alone = take_from_anchor },
    { 150, .alone = put_in_anchor },
    { 30, .alone = make_garbage },
    { 10, .alone = block },
    { 25, .alone = take_detour },
    { 100, .alone = put_on_shelf },
    { 800, .alone = take_from_shelf },
    { 1, .alone = exhaust_memory },
    { 2000, .on_object = store },
    { 3000, .on_object = load },
    { 200, .on_object = grow },
    { 300, .on_object = swap },
    { 400, .on_object = copy },
    { 150, .on_object = hash },
    { 200, .on_object = use_dependent },
    { 300, .on_object = toggle_finalizer },
};

static const struct step *any_step(void)
{
    int total = 0;
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        total += steps[i].weight;
    const struct step *step = steps;
    for (int choice = (int)model_random(total); choice >= step->weight; step++)
        choice -= step->weight;
    return step;
}

static void take_steps(struct hand *hand, int count)
{
    for (int i = 0; i < count; i++) {
        if (model_random(model_options->steps_a_collection) == 0)
            collect();
        const struct step *step = any_step();
        struct pair pair = step->alone ? (struct pair){ 0 } : hand_any(hand);
        if (step->alone) {
            step->alone(hand);
        } else if (pair.shadow) {
            pthread_mutex_lock(&pair.shadow->lock);
            step->on_object(hand, pair);
            pthread_mutex_unlock(&pair.shadow->lock);
            gcs_keep_alive(pair.object);
        }
    }
}

void model_work(void)
{
    struct hand hand = { 0 };

    take_steps(&hand, model_options->steps / 2);
    /* Chance alone would spare one short run in a hundred. */
    if (model_counts.refused == 0)
        exhaust_memory(&hand);
    take_steps(&hand, model_options->steps / 2);
}
