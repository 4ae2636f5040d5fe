/* Values in every form against a naive model. Each thread changes a graph of its own at random, and
 * keeps the same graph as numbers in malloc memory. The others' collections stop it anywhere. Its
 * integers are the addresses of objects, so any that is taken for a reference gets changed. */
#include "tests/support/collector/fixture.h"
#include "tests/support/collector/value_forms.h"

enum form { PLAIN, BOXED, LOW, UNION, INTERIOR, IN_BAG, INVERTED };
enum shape { PAIR, MIXED, INTRICATE, BOXED_ARRAY, UNION_ARRAY, SHAPES };
enum { BAG_ITEMS = 2, GLOBALS = 256, STACK_SLOTS = 64, THREADS = 3 };

/* Each object starts with its number. Shapes before INTRICATE use a part of this. */
struct object {
    size_t number;
    struct object *plain;
    uint64_t boxed[2];
    uintptr_t low;
    struct variant variant;
    char *interior;
    struct bag bag;
};

/* What a place holds: an object's number and a detail of its encoding, or 0 and an integer. */
struct content {
    size_t number;
    uintptr_t detail;
};

struct shadow {
    enum shape shape;
    size_t places, bytes;
    unsigned visit;
    struct variant bag_items[BAG_ITEMS];
    struct content contents[];
};

struct place {
    enum form form;
    void *address;
    struct bag *bag;
    struct content *content;
};

struct world {
    uint64_t random;
    struct shadow **shadows;
    size_t count, checked;
    unsigned visit;
    uint64_t globals[GLOBALS];
    struct variant stack[STACK_SLOTS], *top;
    struct content global_contents[GLOBALS], stack_contents[STACK_SLOTS];
};

static const gcs_type *shape_types[SHAPES];
static size_t steps = 6000;
static uint64_t seed = 1;

static void define_shapes(void)
{
    static const gcs_field fields[] = {
        GCS_FIELD(struct object, plain),          GCS_VALUE(struct object, boxed, &boxed_form),
        GCS_VALUE(struct object, low, &low_form), GCS_VALUE(struct object, variant, &variant_form),
        GCS_INTERIOR(struct object, interior),    GCS_VALUE(struct object, bag, &bag_form),
    };

    define_value_types();
    shape_types[PAIR] = gcs_define_type("pair", offsetof(struct object, low), fields, 2);
    shape_types[MIXED] = gcs_define_type("mixed", offsetof(struct object, interior), fields, 4);
    shape_types[INTRICATE] = gcs_define_type("intricate", sizeof(struct object), fields, 6);
    for (enum shape shape = BOXED_ARRAY; shape < SHAPES; shape++)
        shape_types[shape] = gcs_define_type_from(
            &(gcs_type_spec){ .name = "array",
                              .object_size = sizeof(size_t),
                              .tail = shape == BOXED_ARRAY ? boxed_type : variant_type });
}

static size_t below(struct world *world, size_t limit)
{
    world->random = world->random * 6364136223846793005u + 1442695040888963407u;
    return (world->random >> 33) % limit;
}

static struct place place_in(struct world *world, struct object *object, size_t index)
{
    static const struct {
        enum form form;
        size_t offset;
    } fields[] = {
        { PLAIN, offsetof(struct object, plain) },
        { BOXED, offsetof(struct object, boxed[0]) },
        { BOXED, offsetof(struct object, boxed[1]) },
        { LOW, offsetof(struct object, low) },
        { UNION, offsetof(struct object, variant) },
        { INTERIOR, offsetof(struct object, interior) },
        { INVERTED, offsetof(struct object, bag.inverted) },
    };
    enum { FIELDS = sizeof fields / sizeof *fields };
    struct shadow *shadow = world->shadows[object->number];
    struct content *content = &shadow->contents[index];

    if (shadow->shape == BOXED_ARRAY)
        return (struct place){ BOXED, (uint64_t *)(&object->number + 1) + index, NULL, content };
    if (shadow->shape == UNION_ARRAY)
        return (struct place){ UNION, (struct variant *)(&object->number + 1) + index, NULL,
                               content };
    struct bag *bag = shadow->shape == INTRICATE ? &object->bag : NULL;
    if (index >= FIELDS)
        return (struct place){ IN_BAG, &shadow->bag_items[index - FIELDS], bag, content };
    return (struct place){ fields[index].form, (char *)object + fields[index].offset, bag,
                           content };
}

/* With no object, it stores `integer`, or NULL in the forms that have no integers. */
static void store(struct world *world, struct place place, struct object *object, uintptr_t integer)
{
    uintptr_t address = (uintptr_t)object;
    struct variant variant = object ? variant_of(object) : variant_integer(integer);

    *place.content = (struct content){ object ? object->number : 0, object ? 0 : integer };
    if (place.form == PLAIN || place.form == INTERIOR || place.form == INVERTED)
        place.content->detail = 0;
    if (place.form == LOW && object)
        place.content->detail = below(world, 2) ? LOW_PAIR : LOW_OTHER;
    if (place.form == INTERIOR && object) {
        size_t bytes = world->shadows[object->number]->bytes;
        place.content->detail = below(world, 3) ? below(world, bytes) : bytes;
    }
    switch (place.form) {
    case PLAIN:
        GCS_STORE(*(struct object **)place.address, object);
        break;
    case BOXED:
        GCS_STORE_VALUE(*(uint64_t *)place.address, object ? box(object) : integer);
        break;
    case LOW:
        assert_true(gcs_compare_and_swap_value(place.address, *(uint64_t *)place.address,
                                               address + place.content->detail));
        break;
    case INTERIOR:
        GCS_STORE_VALUE(*(uintptr_t *)place.address, address + place.content->detail);
        break;
    case UNION:
        GCS_STORE_VALUE(*(struct variant *)place.address, variant);
        break;
    default:
        gcs_begin_change(place.bag);
        if (place.form == IN_BAG)
            *(struct variant *)place.address = variant;
        else
            place.bag->inverted = ~address;
        gcs_end_change();
    }
    gcs_keep_alive(object);
}

/* A register that has the inverted form is no root, so no pause may begin before it is decoded. */
static uintptr_t read_inverted(struct place place)
{
    gcs_begin_change(place.bag);
    uintptr_t address = ~*(uintptr_t *)place.address;
    gcs_keep_alive((void *)address);
    gcs_end_change();
    return address;
}

/* Returns the place's object or NULL, once it has been compared with the model. */
static struct object *load(struct world *world, struct place place)
{
    bool is_variant = place.form == UNION || place.form == IN_BAG;
    uintptr_t word = place.form == INVERTED ? read_inverted(place)
                     : is_variant           ? ((struct variant *)place.address)->as.integer
                                            : *(uintptr_t *)place.address;

    world->checked++;
    if (!place.content->number) {
        assert_int_equal(word, place.content->detail);
        return NULL;
    }
    struct object *object =
        place.form == BOXED ? unbox(word) : (void *)(word - place.content->detail);
    assert_int_equal(object->number, place.content->number);
    assert_ptr_equal(gcs_type_of(object), shape_types[world->shadows[object->number]->shape]);
    assert_true(place.form != BOXED || word == box(object));
    return object;
}

static struct object *new_object(struct world *world)
{
    static const size_t places[] = { [PAIR] = 3, [MIXED] = 5, [INTRICATE] = 7 + BAG_ITEMS };
    static const size_t bytes[] = { offsetof(struct object, low), offsetof(struct object, interior),
                                    sizeof(struct object) };
    enum shape shape = below(world, SHAPES);
    size_t length = 1 + below(world, below(world, 400) == 0 ? 12000 : below(world, 20) ? 6 : 700);
    bool is_array = shape >= BOXED_ARRAY;
    size_t count = is_array ? length : places[shape];
    struct shadow *shadow = calloc(1, sizeof *shadow + count * sizeof(struct content));
    struct object *object =
        is_array ? gcs_new_flexible(shape_types[shape], length) : gcs_new(shape_types[shape]);

    assert_non_null(shadow);
    shadow->shape = shape;
    shadow->places = count;
    shadow->bytes = is_array ? 8 + length * (shape == BOXED_ARRAY ? 8 : 16) : bytes[shape];
    object->number = ++world->count;
    world->shadows[object->number] = shadow;
    if (shape == INTRICATE) {
        gcs_begin_change(&object->bag);
        object->bag = (struct bag){ shadow->bag_items, BAG_ITEMS, ~(uintptr_t)0 };
        gcs_end_change();
    }
    return object;
}

static struct place root_place(struct world *world, size_t index)
{
    if (index < GLOBALS)
        return (struct place){ BOXED, &world->globals[index], NULL,
                               &world->global_contents[index] };
    index -= GLOBALS;
    return (struct place){ UNION, &world->stack[index], NULL, &world->stack_contents[index] };
}

static size_t root_count(const struct world *world)
{
    return GLOBALS + (size_t)(world->top - world->stack);
}

/* The end of a random path from a root. `owner` keeps a place in a bag valid. */
static struct place wander(struct world *world, struct object **owner)
{
    struct place place = root_place(world, below(world, root_count(world)));

    *owner = NULL;
    for (struct object *next; below(world, 12) && (next = load(world, place));) {
        *owner = next;
        place = place_in(world, next, below(world, world->shadows[next->number]->places));
    }
    return place;
}

static void shift_elements(struct world *world, struct object *array)
{
    struct shadow *shadow = world->shadows[array->number];
    size_t from = below(world, shadow->places), to = below(world, shadow->places);
    size_t count = shadow->places - (from > to ? from : to);

    gcs_copy(place_in(world, array, to).address, place_in(world, array, from).address,
             shadow->shape == BOXED_ARRAY ? boxed_type : variant_type, count);
    memmove(&shadow->contents[to], &shadow->contents[from], count * sizeof(struct content));
}

static void take_step(struct world *world)
{
    struct object *owner, *other;
    struct place place = wander(world, &owner);
    size_t choice = below(world, 20), depth = (size_t)(world->top - world->stack);

    if (choice < 10) {
        /* What was there mostly lives on, so that the graph grows and takes a while to mark. */
        struct object *added = new_object(world);
        if (choice > 0)
            store(world, place_in(world, added, 0), load(world, place), 0);
        store(world, place, added, 0);
    } else if (choice < 15) {
        /* A move leaves the only reference where the marker may already have been. */
        struct place from = wander(world, &other);
        struct object *moved = load(world, from);
        store(world, from, choice > 10 ? load(world, place) : NULL, (uintptr_t)other);
        store(world, place, moved, (uintptr_t)owner);
        gcs_keep_alive(other);
    } else if (choice < 17 && depth < STACK_SLOTS) {
        struct object *pushed = load(world, place);
        world->stack_contents[depth] = (struct content){ pushed ? pushed->number : 0, 0 };
        *world->top++ = pushed ? variant_of(pushed) : variant_integer(0);
    } else if (choice < 19 && depth > 0) {
        world->top--;
    } else if (owner && world->shadows[owner->number]->shape >= BOXED_ARRAY) {
        shift_elements(world, owner);
    }
    gcs_keep_alive(owner);
}

static void compare_from(struct world *world, struct place place)
{
    struct object *object = load(world, place);
    struct shadow *shadow = object ? world->shadows[object->number] : NULL;

    if (!shadow || shadow->visit == world->visit)
        return;
    shadow->visit = world->visit;
    for (size_t i = 0; i < shadow->places; i++)
        compare_from(world, place_in(world, object, i));
    gcs_keep_alive(object);
}

static void collect_somehow(struct world *world)
{
    size_t choice = below(world, 8);

    if (choice < 4)
        gcs_collect(choice < 2 ? 0 : (int)choice - 1);
    else
        gcs_collect_full(choice < 7 ? GCS_COLLECT_BACKGROUND
                                    : GCS_COLLECT_COMPACT | GCS_COLLECT_COMPACT_LARGE);
}

static void live_in_a_world(void)
{
    static _Atomic uint64_t worlds;
    struct world *world = calloc(1, sizeof *world);

    assert_non_null(world);
    world->random = seed * 1000 + worlds++;
    world->shadows = calloc(steps + 1, sizeof(struct shadow *));
    world->top = world->stack;
    assert_int_equal(gcs_add_root_array(world->globals, boxed_type, GLOBALS, "globals"), 0);
    assert_int_equal(
        gcs_add_root_stack(world->stack, variant_type, STACK_SLOTS, &world->top, "stack"), 0);
    for (size_t step = 1; step <= steps; step++) {
        take_step(world);
        if (below(world, steps / 20) == 0)
            collect_somehow(world);
        if (step % (steps / 4) != 0)
            continue;
        world->visit++;
        for (size_t i = 0; i < root_count(world); i++)
            compare_from(world, root_place(world, i));
    }
    assert_true(world->checked > 2 * steps);
}

/* SEED=n and STEPS=n in the environment give other and longer runs. */
static void run_worlds(size_t threads)
{
    pthread_t others[THREADS];
    const char *given_seed = getenv("SEED"), *given_steps = getenv("STEPS");

    seed = given_seed ? strtoull(given_seed, NULL, 10) : seed;
    steps = given_steps ? strtoull(given_steps, NULL, 10) : steps;
    start();
    define_shapes();
    for (size_t i = 1; i < threads; i++)
        others[i] = spawn(live_in_a_world);
    live_in_a_world();
    for (size_t i = 1; i < threads; i++)
        join(others[i]);
    assert_true(collections() > 10);
}

static void one_thread_agrees_under_stress(void)
{
    steps = 3000;
    run_worlds(1);
}

static void threads_agree_with_the_verifier_on(void)
{
    steps = 3000;
    run_worlds(THREADS);
}

static void threads_agree_with_the_verifier_off(void)
{
    steps = 30000;
    run_worlds(THREADS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EVERY_MODE(one_thread_agrees_under_stress, .settings = "GCS_VERIFY=1 GCS_STRESS=20"),
        IN_EVERY_MODE(threads_agree_with_the_verifier_on,
                      .settings = "GCS_VERIFY=1 GCS_STRESS=300"),
        IN_EVERY_MODE(threads_agree_with_the_verifier_off, .settings = "GCS_GEN0_SIZE=256K"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
