/* Finalizers, resurrection, and the two kinds of weak handle. */
#include "tests/support/collector/fixture.h"

static const gcs_type *resource_type;
static void (*on_finalize)(struct node *resource);
static _Atomic long finalized;
static gcs_handle *short_weak, *long_weak;
static pthread_t main_thread;

static void finalize(void *object)
{
    struct node *resource = object;
    assert_false(pthread_equal(pthread_self(), main_thread));
    assert_list(resource->left, resource->number);
    if (on_finalize)
        on_finalize(resource);
    finalized++;
}

static void start_finalizing(void (*action)(struct node *resource))
{
    start();
    main_thread = pthread_self();
    on_finalize = action;
    resource_type = gcs_define_type_from(&(gcs_type_spec){ .size = sizeof(gcs_type_spec),
                                                           .name = "resource",
                                                           .object_size = sizeof(struct node),
                                                           .fields = node_fields,
                                                           .field_count = 2,
                                                           .tail = gcs_byte_type(),
                                                           .finalizer = finalize });
}

static struct node *new_resource(size_t tail_bytes)
{
    struct node *resource =
        tail_bytes ? gcs_new_flexible(resource_type, tail_bytes) : gcs_new(resource_type);
    GCS_STORE(resource->left, new_list(5));
    resource->number = 5;
    return resource;
}

static void root_a_resource(void)
{
    roots[0] = new_resource(0);
    short_weak = watch(roots[0]);
    long_weak = gcs_handle_new(roots[0], GCS_HANDLE_WEAK_LONG);
}

static long finalized_after_collecting(int generation)
{
    gcs_collect(generation);
    gcs_wait_for_finalizers();
    return finalized;
}

static void a_finalizer_runs_once_after_death(void)
{
    start_finalizing(NULL);
    gcs_wait_for_finalizers();
    apart(root_a_resource);
    collect_every_way();
    assert_int_equal(finalized_after_collecting(2), 0);
    roots[0] = NULL;
    assert_int_equal(finalized_after_collecting(2), 1);
    assert_true(is_cleared(short_weak));
    assert_false(is_cleared(long_weak));
    assert_int_equal(finalized_after_collecting(2), 1);
    assert_true(is_cleared(long_weak));
    assert_int_equal(stats().finalizers_run, 1);
}

static void drop_one_of_each_size(void)
{
    new_resource(0);
    new_resource(100);
    new_resource(10000);
    new_resource(MB);
}

static void young_objects_are_finalized_by_a_young_collection(void)
{
    start_finalizing(NULL);
    apart(drop_one_of_each_size);
    assert_int_equal(finalized_after_collecting(0), 3);
    assert_int_equal(finalized_after_collecting(2), 4);
}

static void drop_a_cycle(void)
{
    struct node *a = new_resource(0), *b = new_resource(0);
    GCS_STORE(a->right, b);
    GCS_STORE(b->right, a);
}

static void check_partner(struct node *resource)
{
    assert_ptr_equal(resource->right->right, resource);
}

static void a_cycle_is_finalized(void)
{
    start_finalizing(check_partner);
    apart(drop_a_cycle);
    assert_int_equal(finalized_after_collecting(2), 2);
}

static void suppress(void)
{
    gcs_suppress_finalizer(roots[0]);
    gcs_suppress_finalizer(roots[0]);
    gcs_suppress_finalizer(new_node(0, NULL));
}

static void reregister(void)
{
    gcs_reregister_finalizer(roots[0]);
    gcs_reregister_finalizer(roots[0]);
}

static void a_suppressed_object_dies_in_one_collection(void)
{
    start_finalizing(NULL);
    apart(root_a_resource);
    apart(suppress);
    roots[0] = NULL;
    assert_int_equal(finalized_after_collecting(0), 0);
    assert_true(is_cleared(long_weak));
}

static void reregistering_undoes_suppression(void)
{
    start_finalizing(NULL);
    for (int aged = 0; aged < 2; aged++) {
        apart(root_a_resource);
        apart(suppress);
        if (aged)
            collect_every_way();
        apart(reregister);
        roots[0] = NULL;
        gcs_collect(2);
        gcs_wait_for_finalizers();
        assert_int_equal(finalized_after_collecting(2), aged + 1);
    }
}

static void resurrect(struct node *resource)
{
    assert_null(gcs_handle_get(short_weak));
    assert_ptr_equal(gcs_handle_get(long_weak), resource);
    roots[0] = resource;
}

static void check_resurrected(void)
{
    assert_ptr_equal(gcs_handle_get(long_weak), roots[0]);
    assert_list(((struct node *)roots[0])->left, 5);
}

static void a_resurrected_object_is_finalized_again_only_if_asked(void)
{
    start_finalizing(resurrect);
    apart(root_a_resource);
    for (int life = 1; life <= 3; life++) {
        apart(reregister);
        roots[0] = NULL;
        assert_int_equal(finalized_after_collecting(2), life);
        collect_every_way();
        apart(check_resurrected);
    }
    roots[0] = NULL;
    assert_int_equal(finalized_after_collecting(2), 3);
    assert_true(is_cleared(long_weak));
}

static void drop_a_hundred(void)
{
    for (int i = 0; i < 100; i++)
        new_resource(0);
}

static _Atomic bool entered, released;

static void stall(struct node *resource)
{
    (void)resource;
    entered = true;
    WAIT_UNTIL(released);
}

static void the_ready_queue_keeps_its_objects_behind_a_slow_finalizer(void)
{
    start_finalizing(stall);
    apart(drop_a_hundred);
    gcs_collect(0);
    WAIT_UNTIL(entered);
    collect_every_way();
    assert_in_range(stats().finalizers_pending, 99, 100);
    released = true;
    gcs_wait_for_finalizers();
    assert_int_equal(finalized, 100);
    assert_int_equal(stats().finalizers_pending, 0);
}

static void a_program_exits_past_a_stuck_finalizer(void)
{
    start_finalizing(stall);
    apart(drop_a_hundred);
    gcs_collect(0);
    WAIT_UNTIL(entered);
}

static void use_the_heap(struct node *resource)
{
    GCS_STORE(resource->right, new_list(1000));
    gcs_collect((int)(finalized % 3));
    gcs_wait_for_finalizers();
    assert_list(resource->right, 1000);
}

static void a_finalizer_may_allocate_collect_and_wait(void)
{
    start_finalizing(use_the_heap);
    apart(drop_a_hundred);
    assert_int_equal(finalized_after_collecting(0), 100);
}

static void drop_many(void)
{
    for (int i = 0; i < 100000; i++)
        new_resource(0);
}

static void every_one_of_many_is_finalized(void)
{
    start_finalizing(NULL);
    pthread_t other = spawn(drop_many);
    apart(drop_many);
    join(other);
    gcs_wait_for_finalizers(); /* a busy finalizer thread's registers could hold one */
    assert_int_equal(finalized_after_collecting(2), 200000);
}

static gcs_handle *dependent;

static void drop_a_finalizable_key(void)
{
    dependent = gcs_handle_new_dependent(new_resource(0), new_list(7));
}

static void check_dependent(struct node *resource)
{
    churn(MB);
    assert_ptr_equal(gcs_handle_get(dependent), resource);
    assert_list(gcs_handle_value(dependent), 7);
}

static void a_finalizer_still_sees_its_dependent_value(void)
{
    start_finalizing(check_dependent);
    apart(drop_a_finalizable_key);
    assert_int_equal(finalized_after_collecting(2), 1);
    gcs_collect(2);
    assert_true(is_cleared(dependent));
}

static void a_background_collection_finalizes_too(void)
{
    start_finalizing(NULL);
    apart(root_a_resource);
    collect_every_way();
    roots[0] = NULL;
    gcs_collect_full(GCS_COLLECT_BACKGROUND);
    WAIT_UNTIL(finalized == 1);
    assert_true(is_cleared(short_weak));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EVERY_MODE(a_finalizer_runs_once_after_death),
        IN_EVERY_MODE(young_objects_are_finalized_by_a_young_collection),
        IN_EVERY_MODE(a_cycle_is_finalized),
        IN_EVERY_MODE(a_suppressed_object_dies_in_one_collection),
        IN_EVERY_MODE(reregistering_undoes_suppression),
        IN_EVERY_MODE(a_resurrected_object_is_finalized_again_only_if_asked),
        IN_EVERY_MODE(the_ready_queue_keeps_its_objects_behind_a_slow_finalizer),
        ISOLATED(a_program_exits_past_a_stuck_finalizer),
        IN_EVERY_MODE(a_finalizer_may_allocate_collect_and_wait),
        IN_EVERY_MODE(every_one_of_many_is_finalized),
        IN_EVERY_MODE(a_finalizer_still_sees_its_dependent_value),
        IN_EVERY_MODE(a_background_collection_finalizes_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
