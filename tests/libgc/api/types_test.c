/* Types, allocation and stores. */
#include "tests/support/collector/fixture.h"

static void assert_fresh(unsigned char *bytes, size_t size, size_t alignment)
{
    assert_non_null(bytes);
    assert_int_equal((uintptr_t)bytes % alignment, 0);
    assert_true(size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0));
    assert_int_equal(gcs_length(bytes), size);
    memset(bytes, 0xff, size);
}

static void memory_is_zeroed_and_aligned_also_when_reused(void)
{
    start();
    for (int round = 0; round < 3; round++) {
        for (size_t size = 0; size < 3 * MB; size += size < 4200 ? 1 : size / 7) {
            assert_fresh(gcs_new_bytes(size), size, GCS_ALIGNMENT);
            if (size % 16 == 1 || size > 4200)
                assert_fresh(gcs_new_pinned(gcs_byte_type(), size), size, GCS_PINNED_ALIGNMENT);
        }
        gcs_collect(2);
    }
}

static void empty_objects_are_distinct_and_survive(void)
{
    start();
    const gcs_type *unit = gcs_define_type("unit", 0, NULL, 0);
    void **all = roots[0] = gcs_new_refs(5);
    GCS_STORE(all[0], gcs_new(unit));
    GCS_STORE(all[1], gcs_new_bytes(0));
    GCS_STORE(all[2], gcs_new_refs(0));
    GCS_STORE(all[3], gcs_new_array(node_type, 0));
    GCS_STORE(all[4], gcs_new_pinned(node_type, 0));
    collect_every_way();
    for (int i = 0; i < 5; i++) {
        assert_int_equal(gcs_generation_of(all[i]), 2);
        assert_int_equal(gcs_length(all[i]), 0);
        for (int j = 0; j < i; j++)
            assert_ptr_not_equal(all[i], all[j]);
    }
}

static void a_type_copies_its_arguments(void)
{
    start();
    char name[] = "caf\xc3\xa9<T>";
    gcs_field field = GCS_FIELD(struct node, right);
    const gcs_type *type = gcs_define_type(name, sizeof(struct node), &field, 1);
    memset(name, 0, sizeof name);
    memset(&field, 0, sizeof field);

    struct node *node = gcs_new(type);
    GCS_STORE(node->right, new_list(100));
    collect_every_way();
    assert_list(node->right, 100);
    assert_ptr_equal(gcs_type_of(node), type);
    assert_string_equal(gcs_type_name(type), "caf\xc3\xa9<T>");
    assert_int_equal(gcs_length(node), 0);
}

static void arrays_are_named_after_their_elements(void)
{
    start();
    assert_string_equal(gcs_type_name(gcs_type_of(gcs_new_array(node_type, 3))), "node[]");
    assert_ptr_equal(gcs_type_of(gcs_new_bytes(3)),
                     gcs_type_of(gcs_new_array(gcs_byte_type(), MB)));
    assert_ptr_equal(gcs_type_of(gcs_new_refs(3)),
                     gcs_type_of(gcs_new_pinned(gcs_reference_type(), 3)));
}

static const size_t lengths[] = { 0, 1, 2, 7, 170, 171, 512, 513, 3541, 3542, 6000, 50000 };
enum { LENGTHS = sizeof lengths / sizeof *lengths };

struct tailed {
    long before;
    struct node *head;
    struct node tail[];
};

static void fill_nodes(struct node *nodes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        nodes[i].number = (long)i;
        GCS_STORE(nodes[i].right, new_node((long)i, NULL));
    }
}

static void assert_nodes(const struct node *nodes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        assert_true(nodes[i].number == (long)i && !nodes[i].left &&
                    nodes[i].right->number == (long)i);
}

static void arrays_and_tails_of_records_are_traced(void)
{
    start();
    const gcs_field head = GCS_FIELD(struct tailed, head);
    const gcs_type *type = gcs_define_type_from(&(gcs_type_spec){
        .size = sizeof(gcs_type_spec),
        .name = "tailed",
        .object_size = offsetof(struct tailed, tail),
        .fields = &head,
        .field_count = 1,
        .tail = node_type,
    });
    void **arrays = gcs_new_refs(LENGTHS), **tailed = gcs_new_refs(LENGTHS);
    for (size_t i = 0; i < LENGTHS; i++) {
        GCS_STORE(arrays[i], gcs_new_array(node_type, lengths[i]));
        fill_nodes(arrays[i], lengths[i]);
        struct tailed *one = gcs_new_flexible(type, lengths[i]);
        GCS_STORE(tailed[i], one);
        GCS_STORE(one->head, new_list(3));
        fill_nodes(one->tail, lengths[i]);
    }
    collect_every_way();
    for (size_t i = 0; i < LENGTHS; i++) {
        const struct tailed *one = tailed[i];
        assert_int_equal(gcs_length(arrays[i]), lengths[i]);
        assert_int_equal(gcs_length(one), lengths[i]);
        assert_ptr_equal(gcs_type_of(one), type);
        assert_nodes(arrays[i], lengths[i]);
        assert_nodes(one->tail, lengths[i]);
        assert_list(one->head, 3);
    }
}

static void lengths_are_exact_for_odd_sizes(void)
{
    start();
    const gcs_type *pixel = gcs_define_type("pixel", 3, NULL, 0);
    const gcs_type *row = gcs_define_type_from(&(gcs_type_spec){
        .size = sizeof(gcs_type_spec), .name = "row", .object_size = 5, .tail = pixel });
    for (size_t length = 0; length < 100000; length += 1 + length / 9) {
        assert_int_equal(gcs_length(gcs_new_array(pixel, length)), length);
        assert_int_equal(gcs_length(gcs_new_flexible(row, length)), length);
    }
    assert_int_equal(gcs_length(gcs_new(row)), 0);
}

/* One type for each place of a reference, up to and beyond the large object threshold. */
static void a_reference_may_be_anywhere_in_an_object(void)
{
    start();
    for (size_t word = 0; word < 40000; word += 1 + word / 70 * word / 2) {
        gcs_field field = { .name = "far", .offset = word * sizeof(void *) };
        void **object = gcs_new(gcs_define_type("sparse", field.offset + 12, &field, 1));
        GCS_STORE(object[word], new_list(5));
        gcs_collect(0);
        churn(16 * KB);
        assert_list(object[word], 5);
        assert_int_equal(gcs_length(object), 0);
    }
}

static void there_is_room_for_100000_types(void)
{
    start();
    const gcs_type *last = NULL;
    for (int i = 0; i < 100000; i++)
        last = gcs_define_type("generated", sizeof(struct node), node_fields, 2);
    assert_non_null(last);
    struct node *array = gcs_new_array(last, 10);
    fill_nodes(array, 10);
    collect_every_way();
    assert_nodes(array, 10);
    assert_ptr_equal(gcs_type_of(gcs_new(last)), last);
}

static void tagged_and_foreign_words_are_left_alone(void)
{
    start();
    static long in_static;
    long on_stack, *in_malloc = malloc(sizeof *in_malloc);
    void *words[] = { &in_static, &on_stack, in_malloc, (void *)8, (void *)-8, (void *)-1, "text" };
    void **refs = gcs_new_refs(7);
    for (int age = 0; age < 2; age++) {
        for (int i = 0; i < 7; i++) {
            GCS_STORE(refs[i], words[(i + age) % 7]);
            roots[i] = words[i];
        }
        collect_every_way();
        for (int i = 0; i < 7; i++)
            assert_true(refs[i] == words[(i + age) % 7] && roots[i] == words[i]);
    }
    assert_int_equal(gcs_generation_of(in_malloc), -1);
    assert_int_equal(gcs_generation_of(&on_stack), -1);
    assert_int_equal(gcs_generation_of(NULL), -1);
    free(in_malloc);
}

static gcs_handle *watched;

static void hide_an_address_in_data(void)
{
    struct node *victim = new_node(1, NULL);
    watched = watch(victim);
    roots[0] = new_node((long)victim, (struct node *)((uintptr_t)victim | 1));
    roots[1] = memcpy(gcs_new_bytes(sizeof victim), &victim, sizeof victim);
}

static void data_that_looks_like_a_reference_keeps_nothing(void)
{
    start();
    apart(hide_an_address_in_data);
    gcs_collect(0);
    assert_true(is_cleared(watched));
}

static struct node *replace_root_and_collect(void)
{
    roots[0] = new_node(2, NULL);
    gcs_collect(0);
    return new_node(3, NULL);
}

static void a_store_evaluates_its_value_first_and_each_side_once(void)
{
    start();
    roots[0] = new_node(1, NULL);
    GCS_STORE(((struct node *)roots[0])->left, replace_root_and_collect());
    assert_int_equal(((struct node *)roots[0])->left->number, 3);

    void **refs = gcs_new_refs(2);
    int to = 0, from = 0;
    GCS_STORE(refs[to++], roots[from++]);
    assert_true(to == 1 && from == 1 && refs[0] == roots[0]);
}

/* The barrier's table is indexed by address, so any slot may be taken for an old one. */
static void a_store_outside_the_heap_is_harmless(void)
{
    start();
    roots[0] = new_list(300000);
    collect_every_way();
    enum { SLOTS = 1 << 20 };
    void **outside = malloc(SLOTS * sizeof *outside);
    struct node *young = new_node(7, NULL), local;
    GCS_STORE(local.left, young);
    for (size_t i = 0; i < SLOTS; i++)
        GCS_STORE(outside[i], young);
    gcs_copy_refs(outside, outside + 1, SLOTS - 1);
    assert_true(gcs_compare_and_swap(outside, young, NULL));
    assert_true(local.left == young && !outside[0] && outside[SLOTS - 1] == young);
    free(outside);
    collect_every_way();
    assert_list(roots[0], 300000);
}

static void copies_overlap_and_carry_the_barrier(void)
{
    start();
    enum { LENGTH = 3000 };
    void **refs = gcs_new_refs(LENGTH);
    struct node *records = gcs_new_array(node_type, LENGTH);
    collect_every_way();

    void **young = gcs_new_refs(LENGTH / 2);
    struct node *young_records = gcs_new_array(node_type, LENGTH / 2);
    for (long i = 0; i < LENGTH / 2; i++)
        GCS_STORE(young[i], new_node(i, NULL));
    fill_nodes(young_records, LENGTH / 2);
    gcs_copy_refs(refs, young, LENGTH / 2);
    gcs_copy(records, young_records, node_type, LENGTH / 2);
    gcs_copy_refs(refs + 1000, refs, LENGTH / 2);
    gcs_copy(records + 1000, records, node_type, LENGTH / 2);
    gcs_copy_refs(refs + 900, refs + 1000, LENGTH / 2);
    gcs_copy_refs(refs, refs + 1, 0);
    gcs_collect(0);
    churn(MB);

    for (long i = 0; i < LENGTH / 2; i++)
        assert_int_equal(((struct node *)refs[900 + i])->number, i);
    assert_nodes(records + 1000, LENGTH / 2);
}

static void hashes_survive_moves_and_are_spread(void)
{
    start();
    enum { COUNT = 20000, BUCKETS = 256 };
    void **nodes = gcs_new_refs(COUNT);
    int buckets[BUCKETS] = { 0 };
    for (int i = 0; i < COUNT; i++) {
        struct node *node = new_node(0, NULL);
        GCS_STORE(nodes[i], node);
        if (i == COUNT / 2)
            gcs_collect(0);
        node->number = gcs_identity_hash(node);
        assert_in_range(node->number, 0, (1 << 25) - 1);
        buckets[node->number % BUCKETS]++;
        churn(i % 3 * 200);
    }
    for (int i = 0; i < BUCKETS; i++)
        assert_in_range(buckets[i], 1, 3 * COUNT / BUCKETS);

    void *large = gcs_new_bytes(MB), *bytes = gcs_new_bytes(13);
    uint32_t large_hash = gcs_identity_hash(large), bytes_hash = gcs_identity_hash(bytes);
    for (int i = 0; i < COUNT; i += 2)
        GCS_STORE(nodes[i], NULL);
    collect_every_way();
    for (int i = 1; i < COUNT; i += 2)
        assert_int_equal(gcs_identity_hash(nodes[i]), ((struct node *)nodes[i])->number);
    assert_true(gcs_identity_hash(large) == large_hash && gcs_length(large) == MB);
    assert_true(gcs_identity_hash(bytes) == bytes_hash && gcs_length(bytes) == 13);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(memory_is_zeroed_and_aligned_also_when_reused),
        ISOLATED(empty_objects_are_distinct_and_survive, .settings = "GCS_VERIFY=1"),
        ISOLATED(a_type_copies_its_arguments),
        ISOLATED(arrays_are_named_after_their_elements),
        IN_EVERY_MODE(arrays_and_tails_of_records_are_traced),
        ISOLATED(lengths_are_exact_for_odd_sizes),
        ISOLATED(a_reference_may_be_anywhere_in_an_object),
        ISOLATED(there_is_room_for_100000_types),
        IN_EVERY_MODE(tagged_and_foreign_words_are_left_alone, .settings = "GCS_VERIFY=1"),
        ISOLATED(data_that_looks_like_a_reference_keeps_nothing),
        ISOLATED(a_store_evaluates_its_value_first_and_each_side_once),
        ISOLATED(a_store_outside_the_heap_is_harmless),
        IN_EVERY_MODE(copies_overlap_and_carry_the_barrier, .settings = "GCS_VERIFY=1"),
        IN_EVERY_MODE(hashes_survive_moves_and_are_spread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
