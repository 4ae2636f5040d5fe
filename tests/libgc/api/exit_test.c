/* The ends of threads and of the process: cancellation, destructors, and what happens to roots. */
#include "tests/support/collector/fixture.h"

#include <limits.h>
#include <sys/resource.h>

static _Atomic int stage;
static int pipe_ends[2];

static void allocate_and_read(void *unused)
{
    (void)unused;
    use_a_list_across_collections();
    stage = 2;
    while (stage == 2)
        assert_list(roots[0], 1000);
}

static void block_under_a_cleanup_handler(void)
{
    char byte;

    pthread_cleanup_push(allocate_and_read, NULL);
    stage = 1;
    assert_int_equal(read(pipe_ends[0], &byte, 1), 1);
    pthread_cleanup_pop(false);
}

/* The cancellation arrives while the thread is still in the suspend signal's handler. */
static void a_thread_cancelled_after_a_pause_is_stopped_by_the_next(void)
{
    start();
    assert_int_equal(pipe(pipe_ends), 0);
    roots[0] = new_list(1000);
    for (int round = 0; round < 10; round++) {
        stage = 0;
        pthread_t thread = spawn(block_under_a_cleanup_handler);
        WAIT_UNTIL(stage == 1);
        usleep(1000);
        gcs_collect(0);
        pthread_cancel(thread);
        WAIT_UNTIL(stage == 2);
        roots[0] = new_list(1000);
        collect_every_way();
        stage = 3;
        join(thread);
    }
}

static pthread_key_t key;
static _Thread_local void *per_thread;
static _Atomic int destructor_calls;
static int wanted_rounds;

static void use_the_heap_at_exit(void *handle)
{
    use_a_list_across_collections();
    assert_list(gcs_handle_get(handle), 5);
    assert_list(per_thread, 7);
    if (++destructor_calls < wanted_rounds)
        pthread_setspecific(key, handle);
}

static void leave_work_for_a_destructor(void)
{
    assert_int_equal(gcs_add_root(&per_thread, "per_thread"), 0);
    per_thread = new_list(7);
    pthread_setspecific(key, gcs_handle_new(new_list(5), GCS_HANDLE_STRONG));
}

static void destructors_may_use_the_heap_in_every_round(void)
{
    start();
    uint64_t threads = stats().threads;
    assert_int_equal(pthread_key_create(&key, use_the_heap_at_exit), 0);
    /* AddressSanitizer forgets the thread in the last round. */
    for (wanted_rounds = 1; wanted_rounds <= PTHREAD_DESTRUCTOR_ITERATIONS - IS_SANITIZED;
         wanted_rounds++) {
        destructor_calls = 0;
        apart(leave_work_for_a_destructor);
        assert_int_equal(destructor_calls, wanted_rounds);
        assert_int_equal(stats().threads, threads);
        collect_every_way();
    }
}

static void attach_at_exit(void *unused)
{
    (void)unused;
    assert_int_equal(gcs_thread_attach(), 0);
    use_a_list_across_collections();
}

static void *set_the_key(void *unused)
{
    pthread_setspecific(key, &key);
    return unused;
}

static void a_thread_may_first_attach_in_a_destructor(void)
{
    start();
    uint64_t threads = stats().threads;
    assert_int_equal(pthread_key_create(&key, attach_at_exit), 0);
    on_a_new_stack(set_the_key, NULL);
    assert_int_equal(stats().threads, threads);
    collect_every_way();
}

static void leave_a_root_and_detach(void)
{
    assert_int_equal(gcs_add_root(&per_thread, "per_thread"), 0);
    per_thread = new_list(7);
    roots[0] = watch(per_thread);
    gcs_thread_detach();
}

static void a_thread_local_root_ends_with_its_thread(void)
{
    start();
    apart(leave_a_root_and_detach);
    gcs_collect(2);
    assert_true(is_cleared(roots[0]));
}

static pthread_t main_thread;
static void **root_on_main_stack;

static void outlive_the_main_thread(void)
{
    join(main_thread);
    collect_every_way();
    assert_int_equal(gcs_remove_root(root_on_main_stack), 0);
    roots[0] = new_list(9);
}

static void check_at_exit(void)
{
    use_a_list_across_collections();
    assert_list(roots[0], 9);
    puts("checked");
    _exit(0);
}

static void exit_handlers_may_use_the_heap_after_the_last_thread(void)
{
    void *slot = NULL;

    start();
    main_thread = pthread_self();
    assert_int_equal(gcs_add_root(root_on_main_stack = &slot, "slot"), 0);
    assert_int_equal(atexit(check_at_exit), 0);
    spawn(outlive_the_main_thread);
    pthread_exit(NULL);
}

static void *finish_late(void *unused)
{
    (void)unused;
    usleep(700000);
    fputs("finished\n", stderr);
    _exit(0);
}

static void start_a_thread(void *object)
{
    pthread_t thread;

    (void)object;
    assert_int_equal(pthread_create(&thread, NULL, finish_late, NULL), 0);
    pthread_detach(thread);
}

static void drop_a_thread_starter(void)
{
    gcs_new(gcs_define_type_from(&(gcs_type_spec){
        .size = sizeof(gcs_type_spec), .name = "starter", .finalizer = start_a_thread }));
}

static void a_thread_that_a_finalizer_starts_is_the_programs(void)
{
    start();
    apart(drop_a_thread_starter);
    gcs_collect(2);
    gcs_wait_for_finalizers();
    pthread_exit(NULL);
}

static void end_the_thread(void *object)
{
    (void)object;
    destructor_calls++;
    pthread_exit(NULL);
}

static void drop_three_finalizable(void)
{
    const gcs_type *type = gcs_define_type_from(&(gcs_type_spec){
        .size = sizeof(gcs_type_spec), .name = "ending", .finalizer = end_the_thread });
    for (int i = 0; i < 3; i++)
        gcs_new(type);
}

static void a_finalizer_may_end_its_thread(void)
{
    start();
    apart(drop_three_finalizable);
    gcs_collect(2);
    gcs_wait_for_finalizers();
    assert_int_equal(destructor_calls, 3);
}

static void snapshot_with_a_cancel_pending(void)
{
    pthread_cancel(pthread_self());
    stage = gcs_snapshot("heap.gcsnap") == 0;
    pthread_testcancel();
    stage = 0;
}

static void a_cancellation_waits_for_a_snapshot(void)
{
    char folder[] = "/tmp/gcscope-test-XXXXXX";

    start();
    assert_true(mkdtemp(folder) && chdir(folder) == 0);
    apart(snapshot_with_a_cancel_pending);
    assert_int_equal(stage, 1);
    assert_true(unlink("heap.gcsnap") == 0 && rmdir(folder) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EVERY_MODE(a_thread_cancelled_after_a_pause_is_stopped_by_the_next),
        ISOLATED(destructors_may_use_the_heap_in_every_round, .settings = "GCS_VERIFY=1"),
        ISOLATED(a_thread_may_first_attach_in_a_destructor),
        ISOLATED(a_thread_local_root_ends_with_its_thread),
        ISOLATED(exit_handlers_may_use_the_heap_after_the_last_thread, .words = { "checked" }),
        ISOLATED(a_thread_that_a_finalizer_starts_is_the_programs, .words = { "finished" }),
        ISOLATED(a_finalizer_may_end_its_thread),
        ISOLATED(a_cancellation_waits_for_a_snapshot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
