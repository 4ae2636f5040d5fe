/* What values_model_test cannot show: what dies, what stays put, races with the marker,
 * resizing, and how mistakes are named. */
#include "tests/support/collector/fixture.h"
#include "tests/support/collector/value_forms.h"

struct holder {
    void *plain;
    uint64_t boxed[2];
    struct variant variant;
    char *interior;
    struct bag bag;
};

static const gcs_type *holder_type;
static gcs_handle *watched[2];

static void start_with_values(void)
{
    static const gcs_field fields[] = {
        GCS_FIELD(struct holder, plain),
        GCS_VALUE(struct holder, boxed, &boxed_form),
        GCS_VALUE(struct holder, variant, &variant_form),
        GCS_INTERIOR(struct holder, interior),
        GCS_VALUE(struct holder, bag, &bag_form),
    };

    start();
    define_value_types();
    holder_type = gcs_define_type("holder", sizeof(struct holder), fields, 5);
    assert_non_null(holder_type);
}

static uintptr_t hidden_address;

static void hold_addresses_as_integers(void)
{
    struct holder *holder = roots[0] = gcs_new(holder_type);
    struct node *node = new_node(1, NULL);

    watched[0] = watch(node);
    hidden_address = hide(node);
    GCS_STORE_VALUE(holder->boxed[0], (uintptr_t)node);
    GCS_STORE_VALUE(holder->variant, variant_integer((uintptr_t)node));
}

static void an_integer_that_looks_like_an_address_holds_nothing(void)
{
    start_with_values();
    apart(hold_addresses_as_integers);
    gcs_collect(0);
    assert_true(is_cleared(watched[0]));
    assert_int_equal(~((struct holder *)roots[0])->variant.as.integer, hidden_address);
    assert_int_equal(~((struct holder *)roots[0])->boxed[0], hidden_address);
}

static uint64_t stack[4], *top = stack;
static short length;

static void push_two(void)
{
    for (int i = 0; i < 2; i++) {
        stack[i] = box(new_list(3));
        watched[i] = watch(unbox(stack[i]));
    }
    top = stack + 1;
    length = 1;
}

static void only_the_first_survives(void)
{
    apart(push_two);
    collect_every_way();
    assert_true(is_cleared(watched[1]));
    assert_list(unbox(stack[0]), 3);
}

static void slots_above_a_top_or_a_length_hold_nothing(void)
{
    start_with_values();
    assert_int_equal(gcs_add_root_stack(stack, boxed_type, 4, &top, "stack"), 0);
    only_the_first_survives();
    assert_int_equal(gcs_remove_root(stack), 0);
    assert_int_equal(gcs_add_root_list(stack, boxed_type, 4, &length, sizeof length, "list"), 0);
    only_the_first_survives();
}

static _Atomic int stage;

/* As a compiler may have it halfway through a push and a pop. */
static void stop_with_a_wrong_top(void)
{
    stage = 1;
    WAIT_UNTIL(stage == 2);
}

static void a_stack_is_safe_while_a_thread_is_stopped_anywhere(void)
{
    start_with_values();
    apart(push_two);
    stack[0] += 8; /* stale: no object starts there */
    assert_int_equal(gcs_add_root_stack(stack, boxed_type, 4, &top, "stack"), 0);
    pthread_t thread = spawn(stop_with_a_wrong_top);
    WAIT_UNTIL(stage == 1);
    collect_every_way();
    assert_list(unbox(stack[1]), 3);
    stage = 2;
    join(thread);
}

static void *box_a_list(void *unused)
{
    (void)unused;
    assert_int_equal(gcs_thread_attach(), 0);
    return (void *)box(new_list(10));
}

static void a_boxed_word_on_the_stack_keeps_its_object(void)
{
    start_with_values();
    volatile uint64_t word = (uintptr_t)on_a_new_stack(box_a_list, NULL);
    collect_every_way();
    assert_list(unbox(word), 10);
}

static void resizing_keeps_the_fields_and_the_elements_that_fit(void)
{
    struct row {
        struct node *first;
        char mark[3];
        char bytes[];
    };
    start_with_values();
    struct variant *array = NULL;
    for (size_t size = 1; size <= 16384; size *= 2) {
        array = gcs_resize(array, variant_type, size);
        assert_int_equal(gcs_length(array), size);
        assert_true(size == 1 || array[size - 1].kind == VARIANT_NIL);
        GCS_STORE_VALUE(array[size - 1], variant_of(new_node((long)size, NULL)));
    }
    collect_every_way();
    array = gcs_resize(array, variant_type, 5);
    for (size_t size = 1; size <= 4; size *= 2)
        assert_int_equal(((struct node *)array[size - 1].as.object)->number, size);

    struct row *row = gcs_new_flexible(
        gcs_define_type_from(&(gcs_type_spec){ .name = "row",
                                               .object_size = offsetof(struct row, bytes),
                                               .fields = &(gcs_field)GCS_FIELD(struct row, first),
                                               .field_count = 1,
                                               .tail = gcs_byte_type() }),
        4);
    GCS_STORE(row->first, new_list(2));
    stpcpy(row->mark, "ab");
    stpcpy(row->bytes, "cde");
    row = gcs_resize(row, gcs_byte_type(), 100000);
    collect_every_way();
    assert_list(row->first, 2);
    assert_string_equal(row->mark, "ab");
    assert_string_equal(row->bytes, "cde");

    assert_non_null(gcs_resize(gcs_new_pinned(gcs_byte_type(), 10), gcs_byte_type(), 5000));
    assert_true(stats().pinned_bytes > 5000);
    assert_null(gcs_resize(array, variant_type, SIZE_MAX / 2));
}

static void put_in_bag(struct bag *bag, struct node *node)
{
    gcs_begin_change(bag);
    bag->inverted = hide(node);
    gcs_end_change();
}

/* Each cell has the only reference to a node, in one form or another. The references go round while
 * the marker runs, and unions flicker between them and integers that point into nodes. */
static void references_go_round_under_the_marker(void)
{
    enum { CELLS = 20000 };
    unsigned seed = 1;

    start_with_values();
    struct holder *cells = roots[0] = gcs_new_array(holder_type, CELLS);
    for (size_t i = 0; i < CELLS; i++) {
        GCS_STORE_VALUE(cells[i].variant, variant_of(new_list(2)));
        GCS_STORE_VALUE(cells[i].boxed[0], box(new_list(2)));
        GCS_STORE_VALUE(cells[i].interior, (char *)(new_list(2) + 1));
        put_in_bag(&cells[i].bag, new_list(2));
    }
    for (int round = 0; round < 6; round++) {
        gcs_collect_full(GCS_COLLECT_BACKGROUND);
        for (size_t swaps = 0; swaps < CELLS; swaps++) {
            struct holder *a = &cells[rand_r(&seed) % CELLS], *b = &cells[rand_r(&seed) % CELLS];
            struct holder was = *a;
            GCS_STORE_VALUE(a->variant, variant_integer(was.variant.as.integer + 16));
            GCS_STORE_VALUE(a->variant, a == b ? was.variant : b->variant);
            GCS_STORE_VALUE(b->variant, was.variant);
            GCS_STORE_VALUE(a->boxed[0], b->boxed[0]);
            GCS_STORE_VALUE(b->boxed[0], was.boxed[0]);
            GCS_STORE_VALUE(a->interior, b->interior);
            GCS_STORE_VALUE(b->interior, was.interior);
            struct node *first = (void *)~a->bag.inverted, *second = (void *)~b->bag.inverted;
            put_in_bag(&a->bag, second);
            put_in_bag(&b->bag, first);
        }
    }
    gcs_collect(2);
    for (size_t i = 0; i < CELLS; i++) {
        assert_list(cells[i].variant.as.object, 2);
        assert_list(unbox(cells[i].boxed[0]), 2);
        assert_list((struct node *)cells[i].interior - 1, 2);
        assert_list((struct node *)~cells[i].bag.inverted, 2);
    }
    assert_true(stats().background_collections >= 6);
}

static void resize_as_another_type(void)
{
    start_with_values();
    gcs_resize(gcs_new_bytes(8), boxed_type, 2);
}

static struct holder *old_holder(void)
{
    start_with_values();
    roots[0] = gcs_new(holder_type);
    gcs_collect(2);
    return roots[0];
}

static void assign_a_boxed_word(void)
{
    struct holder *holder = old_holder();
    holder->boxed[1] = box(new_list(1));
    gcs_collect(0);
}

static void change_a_traced_value_unannounced(void)
{
    struct holder *holder = old_holder();
    holder->bag.inverted = hide(new_list(1));
    gcs_collect(0);
}

static void store_into_a_union_as_a_plain_field(void)
{
    struct holder *holder = old_holder();
    GCS_STORE(holder->variant.as.object, new_list(1));
    gcs_collect(0);
}

static void collect_during_a_change(void)
{
    gcs_begin_change(&old_holder()->bag);
    gcs_collect(0);
}

static void overrun_a_stack(void)
{
    start_with_values();
    assert_int_equal(gcs_add_root_stack(stack, boxed_type, 2, &top, "operands"), 0);
    top = stack + 3;
    gcs_collect(0);
}

static void malformed_forms_are_refused(void)
{
    assert_null(gcs_define_value_type("a", &(gcs_form)GCS_TAGGED_WORD(0xf, 1)));
    assert_null(gcs_define_value_type("b", &(gcs_form)GCS_TAGGED_WORD(3, 4)));
    assert_null(gcs_define_value_type(
        "c", &(gcs_form)GCS_TAGGED_UNION(struct variant, kind, as.object, 1, 100)));
    assert_null(gcs_define_type("d", sizeof(struct holder),
                                &(gcs_field)GCS_VALUE(struct holder, plain, &variant_form), 1));
}

#define ABORTS(function, ...) \
    ISOLATED(function, .settings = "GCS_VERIFY=1", .signal = SIGABRT, .words = { __VA_ARGS__ })

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(an_integer_that_looks_like_an_address_holds_nothing),
        ISOLATED(slots_above_a_top_or_a_length_hold_nothing),
        ISOLATED(a_stack_is_safe_while_a_thread_is_stopped_anywhere, .settings = "GCS_VERIFY=1"),
        ISOLATED(a_boxed_word_on_the_stack_keeps_its_object),
        ISOLATED(resizing_keeps_the_fields_and_the_elements_that_fit, .settings = "GCS_VERIFY=1"),
        ISOLATED(references_go_round_under_the_marker, .settings = "GCS_VERIFY=1"),
        ABORTS(resize_as_another_type, "byte[] is no array of 'boxed'"),
        ABORTS(assign_a_boxed_word, "holder.boxed[1]", "without GCS_STORE_VALUE"),
        ABORTS(change_a_traced_value_unannounced, "holder.bag", "without gcs_begin_change"),
        ABORTS(store_into_a_union_as_a_plain_field, "values_test.c", "holder.variant",
               "needs GCS_STORE_VALUE"),
        ABORTS(collect_during_a_change, "between gcs_begin_change and gcs_end_change"),
        ABORTS(overrun_a_stack, "root 'operands' has its top"),
        ISOLATED(malformed_forms_are_refused, .words = { "overlaps the address", "outside its mask",
                                                         "63 steps", "the size of its form" }),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
