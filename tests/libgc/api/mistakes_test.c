/* A program that breaks a rule, or a setting that makes no sense, is told which. */
#include "tests/support/collector/fixture.h"

static void store_without_the_barrier(void)
{
    ((struct node *)roots[0])->right = new_node(1, NULL);
}

static void a_missing_barrier_names_the_field(void)
{
    start();
    roots[0] = new_node(0, NULL);
    collect_every_way();
    apart(store_without_the_barrier);
    gcs_collect(0);
}

static void copy_without_the_barrier(void)
{
    struct node young = { .left = new_node(1, NULL) };
    memcpy((struct node *)roots[0] + 5000, &young, sizeof young);
}

static void a_plain_memcpy_names_the_array(void)
{
    start();
    roots[0] = gcs_new_array(node_type, 10000);
    collect_every_way();
    apart(copy_without_the_barrier);
    gcs_collect(0);
}

static void an_interior_pointer_in_a_field_is_named(void)
{
    start();
    struct node *node = roots[0] = new_node(0, NULL);
    GCS_STORE(node->right, (struct node *)&new_node(1, NULL)->number);
    gcs_collect(0);
}

struct box {
    struct box *listed, *forgotten;
};

static const gcs_type *define_box(void)
{
    static const gcs_field listed = GCS_FIELD(struct box, listed);
    return gcs_define_type("box", sizeof(struct box), &listed, 1);
}

static void an_unlisted_field_is_named(void)
{
    start();
    const gcs_type *type = define_box();
    struct box *box = gcs_new(type);
    GCS_STORE(box->forgotten, gcs_new(type));
    gcs_collect(0);
}

static void an_unlisted_field_of_an_old_element_is_named(void)
{
    start();
    struct box *boxes = gcs_new_array(define_box(), 10000);
    gcs_compare_and_swap(&boxes[7777].forgotten, NULL, boxes);
    gcs_collect(0);
}

static void references_copied_among_bytes_are_named(void)
{
    start();
    roots[0] = new_node(0, NULL);
    gcs_copy_refs(gcs_new_bytes(64), roots, 1);
    gcs_collect(0);
}

/* A word that is not listed may hold anything that is not stored as a reference. */
static void plain_data_in_an_unlisted_field_is_no_mistake(void)
{
    static struct box foreign;
    start();
    struct box *boxes = roots[0] = gcs_new_array(define_box(), 3);
    GCS_STORE(boxes[0].forgotten, &foreign);
    GCS_STORE(boxes[1].forgotten, NULL);
    boxes[2].forgotten = boxes;
    collect_every_way();
}

static struct node *volatile forgotten_global;

static void use_an_unregistered_global(void)
{
    forgotten_global = new_node(42, NULL);
}

static void an_unregistered_global_is_named(void)
{
    start();
    apart(use_an_unregistered_global);
    gcs_collect(0);
}

static volatile uintptr_t hidden;

static void keep_a_hidden_address(void)
{
    hidden = hide(roots[0] = new_node(42, NULL));
}

static void a_stale_pointer_faults_at_once_under_stress(void)
{
    start();
    apart(keep_a_hidden_address);
    new_list(3);
    printf("read %ld\n", ((volatile struct node *)~hidden)->number);
}

static void *allocate_unattached(void *unused)
{
    gcs_new(node_type);
    return unused;
}

static void allocating_unattached_is_named(void)
{
    start();
    pthread_t thread;
    pthread_create(&thread, NULL, allocate_unattached, NULL);
    join(thread);
}

static void allocating_after_detaching_is_named(void)
{
    start();
    new_list(10);
    gcs_thread_detach();
    gcs_new_bytes(8);
}

static void allocating_before_init_is_named(void)
{
    gcs_new_bytes(8);
}

static void *allocate_while_blocking(void *unused)
{
    churn(MB);
    return unused;
}

static void allocating_in_a_blocking_call_is_named(void)
{
    start();
    gcs_blocking(allocate_while_blocking, NULL);
}

static void freeing_a_handle_twice_is_named(void)
{
    start();
    gcs_handle *handle = watch(new_node(0, NULL));
    gcs_handle_free(handle);
    gcs_handle_free(handle);
}

static void a_root_inside_the_heap_is_refused(void)
{
    start();
    assert_int_equal(gcs_add_root(&new_node(0, NULL)->left, "inner"), -1);
}

static void refuse_field(size_t offset)
{
    start();
    assert_null(
        gcs_define_type("widget", 20, &(gcs_field){ .name = "owner", .offset = offset }, 1));
    assert_list(new_list(10), 10);
}

static void a_field_outside_its_type_is_named(void)
{
    refuse_field(16);
}

static void a_field_whose_end_overflows_is_named(void)
{
    refuse_field(SIZE_MAX - 7);
}

static void a_misaligned_field_is_named(void)
{
    refuse_field(4);
}

struct labelled {
    char *label;
    double weight;
};

static void a_pointer_declared_as_a_scalar_is_named(void)
{
    start();
    assert_null(gcs_define_type("widget", sizeof(struct labelled),
                                &(gcs_field)GCS_SCALAR(struct labelled, label), 1));
}

static void a_scalar_outside_its_type_is_named(void)
{
    start();
    assert_null(gcs_define_type("widget", 15, &(gcs_field)GCS_SCALAR(struct labelled, weight), 1));
}

/* Declaring a union's members, or repeating a line, must not have the slot updated twice. */
static void a_field_given_twice_is_refused_or_harmless(void)
{
    start();
    const gcs_field twice[] = { { .name = "owner", .offset = 800 },
                                { .name = "owner", .offset = 800 } };
    const gcs_type *type = gcs_define_type("widget", 808, twice, 2);
    if (!type)
        return;
    void **widget = gcs_new(type);
    GCS_STORE(widget[100], new_list(10));
    collect_every_way();
    assert_list(widget[100], 10);
}

static void a_misaligned_tail_of_references_is_named(void)
{
    start();
    assert_null(gcs_define_type_from(&(gcs_type_spec){
        .size = sizeof(gcs_type_spec), .name = "widget", .object_size = 4, .tail = node_type }));
}

static void init_fails(void)
{
    assert_int_equal(gcs_init(NULL), -1);
}

static void a_config_without_its_size_is_not_ignored(void)
{
    if (gcs_init(&(gcs_config){ .heap_limit = 64 * MB }) == 0)
        assert_null(gcs_new_bytes(65 * MB));
}

static void the_limit_is_half_a_gigabyte(void)
{
    start_with(&(gcs_config){ .size = sizeof(gcs_config), .heap_limit = 16 * MB });
    assert_null(gcs_new_bytes(513 * MB));
    assert_non_null(gcs_new_bytes(480 * MB));
}

/* A program built against an older header passes a shorter struct. */
static void a_shorter_config_is_read_no_further(void)
{
    start_with(&(gcs_config){
        .size = offsetof(gcs_config, gen0_size), .heap_limit = 16 * MB, .stress = 1 });
    new_list(100);
    assert_int_equal(collections(), 0);
    assert_null(gcs_new_bytes(17 * MB));
}

static void stress_collects_every_so_many_allocations(void)
{
    start();
    assert_list(new_list(1000), 1000);
    assert_in_range(collections(), 99, 101);
}

static void settings_are_accepted(void)
{
    start();
    assert_list(new_list(1000), 1000);
    collect_every_way();
}

#define ABORTS(test, variables, ...) \
    ISOLATED(test, .settings = (variables), .signal = SIGABRT, .words = { __VA_ARGS__ })
#define REFUSED(name, text) ISOLATED(init_fails, .settings = name "=" text, .words = { name, text })

int main(void)
{
    const struct CMUnitTest tests[] = {
        ABORTS(a_missing_barrier_names_the_field, "GCS_VERIFY=1", "node.right", "GCS_STORE"),
        ABORTS(a_plain_memcpy_names_the_array, "GCS_VERIFY=1", "node[]", "left"),
        ABORTS(an_interior_pointer_in_a_field_is_named, "GCS_VERIFY=1", "node.right"),
        ABORTS(an_unlisted_field_is_named, "GCS_VERIFY=1",
               "box->forgotten at tests/libgc/api/mistakes_test.c:", "offset 8 of type 'box'"),
        ABORTS(an_unlisted_field_of_an_old_element_is_named, "GCS_VERIFY=1",
               "offset 8 of type 'box'"),
        ABORTS(references_copied_among_bytes_are_named, "GCS_VERIFY=1", "bytes of a byte[]"),
        ISOLATED(plain_data_in_an_unlisted_field_is_no_mistake, .settings = "GCS_VERIFY=1"),
        ABORTS(an_unregistered_global_is_named, "GCS_VERIFY=1", "forgotten_global", "gcs_add_root"),
        ISOLATED(a_stale_pointer_faults_at_once_under_stress, .settings = "GCS_STRESS=1",
                 .signal = SIGSEGV),
        ABORTS(allocating_unattached_is_named, "", "gcs_thread_attach"),
        ABORTS(allocating_after_detaching_is_named, "", "gcs_thread_attach"),
        ABORTS(allocating_before_init_is_named, "", "gcs_init"),
        ABORTS(allocating_in_a_blocking_call_is_named, "", "gcs_blocking"),
        ABORTS(freeing_a_handle_twice_is_named, "", "gcs_handle_free"),
        ISOLATED(a_root_inside_the_heap_is_refused, .words = { "inner" }),
        ISOLATED(a_field_outside_its_type_is_named, .words = { "widget", "owner" }),
        ISOLATED(a_field_whose_end_overflows_is_named, .words = { "widget", "owner" }),
        ISOLATED(a_misaligned_field_is_named, .words = { "widget", "owner" }),
        ISOLATED(a_pointer_declared_as_a_scalar_is_named, .words = { "label", "GCS_FIELD" }),
        ISOLATED(a_scalar_outside_its_type_is_named, .words = { "weight", "outside" }),
        ISOLATED(a_field_given_twice_is_refused_or_harmless, .words = { "" }),
        ISOLATED(a_misaligned_tail_of_references_is_named, .words = { "widget" }),

        REFUSED("GCS_MODE", "turbo"),
        REFUSED("GCS_BACKGROUND", "maybe"),
        REFUSED("GCS_HEAP_LIMIT", "12Q"),
        REFUSED("GCS_HEAP_LIMIT", "-1G"),
        REFUSED("GCS_HEAP_LIMIT", "1,5G"),
        REFUSED("GCS_HEAP_LIMIT", "512"),
        REFUSED("GCS_HEAP_LIMIT", "99999999999999999999"),
        REFUSED("GCS_GEN0_SIZE", "big"),
        REFUSED("GCS_LOH_THRESHOLD", "85k5"),
        REFUSED("GCS_STRESS", "often"),
        REFUSED("GCS_VERIFY", "2x"),
        REFUSED("GCS_WORKERS", "-2"),
        REFUSED("GCS_SUSPEND_SIGNAL", "9"),
        REFUSED("GCS_SUSPEND_SIGNAL", "SIGNOPE"),
        ISOLATED(a_config_without_its_size_is_not_ignored, .words = { "" }),
        ISOLATED(a_shorter_config_is_read_no_further),
        ISOLATED(the_limit_is_half_a_gigabyte, .settings = "GCS_HEAP_LIMIT=512mb"),
        ISOLATED(the_limit_is_half_a_gigabyte, .settings = "GCS_HEAP_LIMIT=0.5G"),
        ISOLATED(stress_collects_every_so_many_allocations, .settings = "GCS_STRESS=10"),
        ISOLATED(settings_are_accepted, .settings = "GCS_MODE= GCS_HEAP_LIMIT= GCS_STRESS=0"),
        ISOLATED(settings_are_accepted, .settings = "GCS_MODE=Server GCS_BACKGROUND=off"),
        ISOLATED(settings_are_accepted,
                 .settings = "GCS_MODE=server GCS_WORKERS=16 GCS_VERIFY=true"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
