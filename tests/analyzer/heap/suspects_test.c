/* Plants several leaks of different shapes in seeded random heaps. The planter adds up what it
 * makes, and each leak has to come out as one suspect with just those figures. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analyzer/analysis/causes/holding.h"
#include "analyzer/analysis/heap/growers.h"
#include "tests/support/unit/scratch.h"

#define MOST_LEAKS 8
#define LEAK_BYTES 2000000

enum shape {
    SHAPE_LIST,        /* items that point at the next */
    SHAPE_ARRAY,       /* a library's list around an array */
    SHAPE_HASH_MAP,    /* buckets, with chains of entries */
    SHAPE_DOUBLE_LIST, /* links both ways, reached from both ends */
    SHAPE_TREE,        /* a binary tree of entries */
    SHAPE_COUNT
};

/* What holds the leaks of one heap. */
enum place { IN_VARIABLES, IN_ONE_OBJECT, IN_AN_ARRAY, PLACE_COUNT };

struct leak {
    enum shape shape;
    unsigned item_type; /* which of the program's types */
    uint64_t count, payload_bytes;
    uint64_t id, bytes; /* of what was planted */
};

struct reference {
    uint64_t target;
    const char *field;
};

struct planter {
    struct heap_builder *builder;
    GHashTable *types; /* by name, plus 1 */
    uint64_t next_id, bytes;
};

/* A name that starts in lower case is a library's. */
static uint32_t type_named(struct planter *planter, const char *name)
{
    uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(planter->types, name));
    if (known)
        return known - 1;
    struct heap_type type = { .name = name,
                              .kind = g_str_has_suffix(name, "[]") ? KIND_ARRAY : KIND_OBJECT,
                              .library = g_ascii_islower(*name) };
    uint32_t number = heap_builder_add_type(planter->builder, &type);
    g_hash_table_insert(planter->types, (char *)name, GUINT_TO_POINTER(number + 1));
    return number;
}

static uint64_t reserve(struct planter *planter, uint64_t count)
{
    planter->next_id += count;
    return planter->next_id - count;
}

static uint64_t put(struct planter *planter, uint64_t id, const char *type, uint64_t bytes,
                    const struct reference *references, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *field = references[i].field;
        heap_builder_add_reference(planter->builder, references[i].target,
                                   field ? heap_builder_label(planter->builder, field, LINK_FIELD)
                                         : LABEL_ELEMENT);
    }
    heap_builder_add_object(planter->builder, id, type_named(planter, type), bytes, count);
    planter->bytes += bytes;
    return id;
}

#define PUT(planter, id, type, bytes, ...)                             \
    put(planter, id, type, bytes, (struct reference[]){ __VA_ARGS__ }, \
        sizeof((struct reference[]){ __VA_ARGS__ }) / sizeof(struct reference))

static const char *const item_types[MOST_LEAKS] = { "A", "B", "C", "D", "E", "F", "G", "H" };
static const char *const names[MOST_LEAKS] = { "a", "b", "c", "d", "e", "f", "g", "h" };

static uint64_t put_item(struct planter *planter, const struct leak *leak, uint64_t next)
{
    uint64_t data = put(planter, reserve(planter, 1), "byte[]", leak->payload_bytes, NULL, 0);
    return PUT(planter, reserve(planter, 1), item_types[leak->item_type], 24, { data, "data" },
               { next, "next" });
}

static uint64_t plant_list(struct planter *planter, const struct leak *leak)
{
    uint64_t head = 0;
    for (uint64_t i = 0; i < leak->count; i++)
        head = put_item(planter, leak, head);
    return head;
}

static uint64_t plant_array(struct planter *planter, const struct leak *leak)
{
    g_autofree struct reference *slots = g_new0(struct reference, leak->count);
    for (uint64_t i = 0; i < leak->count; i++)
        slots[i].target = put_item(planter, leak, 0);
    uint64_t array =
        put(planter, reserve(planter, 1), "object[]", 8 * leak->count, slots, leak->count);
    return PUT(planter, reserve(planter, 1), "vector", 24, { array, "slots" });
}

static uint64_t plant_hash_map(struct planter *planter, const struct leak *leak)
{
    uint64_t length = leak->count / 3;
    g_autofree struct reference *slots = g_new0(struct reference, length);
    for (uint64_t i = 0; i < leak->count; i++) {
        uint64_t *bucket = &slots[(i * i * 7919 + i) % 10007 % length].target,
                 item = put_item(planter, leak, 0);
        *bucket =
            PUT(planter, reserve(planter, 1), "entry", 32, { item, "value" }, { *bucket, "next" });
    }
    uint64_t table = put(planter, reserve(planter, 1), "entry[]", 8 * length, slots, length);
    return PUT(planter, reserve(planter, 1), "map", 48, { table, "table" });
}

static uint64_t plant_double_list(struct planter *planter, const struct leak *leak)
{
    uint64_t first = reserve(planter, leak->count), last = first + leak->count - 1;
    for (uint64_t id = first; id <= last; id++) {
        uint64_t item = put_item(planter, leak, 0);
        PUT(planter, id, "link", 32, { item, "item" }, { id < last ? id + 1 : 0, "next" },
            { id > first ? id - 1 : 0, "previous" });
    }
    return PUT(planter, reserve(planter, 1), "deque", 32, { first, "first" }, { last, "last" });
}

static uint64_t plant_tree(struct planter *planter, const struct leak *leak)
{
    uint64_t base = reserve(planter, leak->count) - 1;
    for (uint64_t i = 1; i <= leak->count; i++) {
        uint64_t item = put_item(planter, leak, 0);
        PUT(planter, base + i, "fork", 40, { item, "value" }, { i > 1 ? base + i / 2 : 0, "up" },
            { 2 * i <= leak->count ? base + 2 * i : 0, "left" },
            { 2 * i < leak->count ? base + 2 * i + 1 : 0, "right" });
    }
    return PUT(planter, reserve(planter, 1), "tree", 32, { base + 1, "root" });
}

static void add_root(struct planter *planter, uint64_t id, const char *name)
{
    heap_builder_add_root(planter->builder, id,
                          heap_builder_label(planter->builder, name, LINK_STATIC));
}

/* Returns the stored heap, and sets each leak's `bytes`. `other_bytes` go into one innocent object.
 */
static struct heap *plant(void **state, struct leak *leaks, size_t count, enum place place,
                          uint64_t other_bytes)
{
    static uint64_t (*const planters[SHAPE_COUNT])(struct planter *, const struct leak *) = {
        plant_list, plant_array, plant_hash_map, plant_double_list, plant_tree
    };
    g_autoptr(GHashTable) types = g_hash_table_new(g_str_hash, g_str_equal);
    struct planter planter = { heap_builder_new(TARGETS_BY_ID), types, 1, 0 };
    struct reference fields[MOST_LEAKS];

    for (size_t i = 0; i < count; i++) {
        planter.bytes = 0;
        leaks[i].id = planters[leaks[i].shape](&planter, &leaks[i]);
        leaks[i].bytes = planter.bytes;
        fields[i] = (struct reference){ leaks[i].id, place == IN_AN_ARRAY ? NULL : names[i] };
        if (place == IN_VARIABLES)
            add_root(&planter, leaks[i].id, names[i]);
    }
    if (place != IN_VARIABLES)
        add_root(&planter,
                 put(&planter, reserve(&planter, 1), place == IN_AN_ARRAY ? "any[]" : "App", 80,
                     fields, count),
                 "all");
    for (uint64_t i = 0; i < other_bytes / 500000; i++) {
        const char *type =
            g_intern_string((char[]){ 'O', (char)('A' + i % 26), (char)('A' + i / 26), 0 });
        add_root(&planter, put(&planter, reserve(&planter, 1), type, 500000, NULL, 0), type);
    }
    return scratch_save(*state, planter.builder);
}

static const struct heap_suspect *suspect_of(struct heap *heap, const GArray *suspects,
                                             const struct leak *leak)
{
    uint32_t top = heap_find_id(heap, leak->id);
    for (guint i = 0; i < suspects->len; i++) {
        const struct heap_suspect *suspect = &g_array_index(suspects, struct heap_suspect, i);
        if (suspect->items.example >= top && suspect->items.example < heap_retained_end(heap, top))
            return suspect;
    }
    fail_msg("a leak of shape %d is no suspect", leak->shape);
    return NULL;
}

static void assert_each_is_found(void **state, struct leak *leaks, size_t count, enum place place,
                                 uint64_t other_bytes)
{
    g_autoptr(Heap) heap = plant(state, leaks, count, place, other_bytes);
    g_autoptr(GArray) suspects = heap_suspects(heap);

    for (size_t i = 0; i < count; i++) {
        const struct heap_suspect *suspect = suspect_of(heap, suspects, &leaks[i]);
        assert_string_equal(heap->types[suspect->items.type].name, item_types[leaks[i].item_type]);
        assert_int_equal(suspect->items.count, leaks[i].count);
        assert_int_equal(suspect->items.bytes, leaks[i].count * (24 + leaks[i].payload_bytes));
        assert_int_equal(suspect->reached_bytes, leaks[i].bytes);
        assert_int_equal(suspect->retained_bytes, leaks[i].bytes);
        assert_int_equal(heap_path_step(suspect->path, suspect->path->steps->len - 1)->count,
                         leaks[i].count);
        g_autofree char *name = g_strconcat(place == IN_ONE_OBJECT ? "App." : "static ",
                                            place == IN_AN_ARRAY ? "all" : names[i], NULL);
        g_autoptr(Walker) walker = walker_new(heap);
        g_autoptr(Holding) holding = holding_of_suspect(walker, suspect);
        assert_string_equal(holding->reading.holder, name);
    }
    assert_int_equal(suspects->len, count);
}

static void each_of_several_leaks_has_its_own_figures(void **state)
{
    for (guint32 seed = 0; seed < 120; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct leak leaks[MOST_LEAKS];
        size_t count = g_rand_int_range(random, 2, 6);
        for (size_t i = 0; i < count; i++) {
            leaks[i] = (struct leak){ .shape = g_rand_int_range(random, 0, SHAPE_COUNT),
                                      .item_type = g_rand_int_range(random, 0, 3),
                                      .count = g_rand_int_range(random, 200, 1500) };
            leaks[i].payload_bytes =
                g_rand_int_range(random, LEAK_BYTES, LEAK_BYTES * 3 / 2) / leaks[i].count;
        }
        assert_each_is_found(state, leaks, count, seed % PLACE_COUNT,
                             g_rand_int_range(random, 0, LEAK_BYTES));
    }
}

/* With named places, that holds even where each has only a twentieth of the heap. */
static void equal_leaks_are_told_apart(void **state)
{
    for (size_t count = 3; count <= MOST_LEAKS; count++) {
        for (enum shape shape = 0; shape < SHAPE_COUNT; shape++) {
            struct leak leaks[MOST_LEAKS];
            enum place place = (count + shape) % PLACE_COUNT;
            for (size_t i = 0; i < count; i++)
                leaks[i] = (struct leak){ shape, 0, 400, LEAK_BYTES / 400, 0, 0 };
            assert_each_is_found(state, leaks, count, place, 0);
            if (place != IN_AN_ARRAY)
                assert_each_is_found(state, leaks, count, place, (20 - count) * LEAK_BYTES);
        }
    }
}

/* The first leak stays as it is, and is the larger. */
static void growth_goes_to_the_holder_that_grew(void **state)
{
    for (unsigned round = 0; round < SHAPE_COUNT * PLACE_COUNT; round++) {
        enum shape shape = round % SHAPE_COUNT;
        struct leak leaks[] = { { shape, 0, 900, 3000, 0, 0 }, { shape, 0, 300, 3000, 0, 0 } };
        g_autoptr(Heap) before = plant(state, leaks, 2, round / SHAPE_COUNT, 0);
        uint64_t bytes_before = leaks[1].bytes;
        leaks[1].count *= 2;
        g_autoptr(Heap) after = plant(state, leaks, 2, round / SHAPE_COUNT, 0);
        g_autoptr(HeapGains) gains = heap_gains_between(before, after);
        g_autoptr(GArray) suspects = heap_suspects(after);
        double gain = (double)(leaks[1].bytes - bytes_before), items = 0;

        for (guint i = 0; i < gains->growers->len; i++) {
            const struct heap_grower *grower =
                &g_array_index(gains->growers, struct heap_grower, i);
            assert_string_equal(after->types[heap_route_type(after, grower->item_route)].name, "A");
            items += grower->items - grower->items_before;
        }
        assert_float_equal(items, 300, 0);
        assert_float_equal(gains->gained_bytes, gain, 0);
        assert_float_equal(heap_gain_of_suspect(gains, suspect_of(after, suspects, &leaks[0])), 0,
                           0);
        assert_float_equal(heap_gain_of_suspect(gains, suspect_of(after, suspects, &leaks[1])),
                           gain, gain / 100);
    }
}

#define TEST(name) \
    cmocka_unit_test_setup_teardown(name, scratch_store_setup, scratch_store_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_of_several_leaks_has_its_own_figures),
        TEST(equal_leaks_are_told_apart),
        TEST(growth_goes_to_the_holder_that_grew),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
