/* A program whose thread-locals exceed the usual limit on a stack's size. The C library takes them
 * out of each new thread's stack, also out of the collector's own. */
#include "tests/support/collector/fixture.h"

enum { SLOTS = 2 << 20, FINALIZER_STACK_BYTES = 64 << 10 };

static _Thread_local void *operands[SLOTS];
static _Atomic int finalized;

static void finalize_with_a_buffer(void *object)
{
    volatile char buffer[FINALIZER_STACK_BYTES];

    (void)object;
    for (size_t i = sizeof buffer; i-- > 0;)
        buffer[i] = 0;
    finalized++;
}

static void the_collectors_threads_have_stack_left(void)
{
    start();
    const gcs_type *type = gcs_define_type_from(
        &(gcs_type_spec){ .name = "file", .object_size = 8, .finalizer = finalize_with_a_buffer });

    assert_int_equal(gcs_add_root(&operands[SLOTS - 1], "operand"), 0);
    operands[SLOTS - 1] = new_list(1000);
    for (int i = 0; i < 100; i++)
        assert_non_null(gcs_new(type));
    collect_every_way();
    gcs_wait_for_finalizers();
    assert_true(finalized > 0);
    assert_list(operands[SLOTS - 1], 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = { ISOLATED(the_collectors_threads_have_stack_left) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
