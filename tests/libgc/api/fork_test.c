/* A fork beside the program's own fork handlers, and what its child may go on using. */
#include "tests/support/collector/fixture.h"

#include <sys/wait.h>

static _Atomic bool done;
static pthread_mutex_t guarded = PTHREAD_MUTEX_INITIALIZER;

static void run_in_a_child(void (*body)(void))
{
    int status;
    pid_t child = fork();

    if (child == 0) {
        alarm(20);
        body();
        _exit(0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void lock_guarded(void)
{
    pthread_mutex_lock(&guarded);
}

static void unlock_guarded(void)
{
    pthread_mutex_unlock(&guarded);
}

static void allocate_under_the_guard(void)
{
    for (; !done; usleep(50)) {
        lock_guarded();
        churn(300 * KB);
        unlock_guarded();
    }
}

static void a_guard_may_be_registered_before_the_collector_starts(void)
{
    pthread_atfork(lock_guarded, unlock_guarded, unlock_guarded);
    start();
    pthread_t thread = spawn(allocate_under_the_guard);
    /* Lets every thread start: a fork can leave ASan's own allocator locked. */
    WAIT_UNTIL(collections() > 1);
    for (int i = 0; i < 20; i++)
        run_in_a_child(use_a_list_across_collections);
    done = true;
    join(thread);
}

static void a_fork_handler_may_use_the_heap(void)
{
    pthread_atfork(use_a_list_across_collections, use_a_list_across_collections,
                   use_a_list_across_collections);
    start();
    run_in_a_child(use_a_list_across_collections);
}

static void a_child_may_be_the_first_to_start_the_collector(void)
{
    run_in_a_child(a_fork_handler_may_use_the_heap);
}

static struct lent {
    struct node *local, *root;
} * _Atomic lent;
static void **in_malloc_memory;

static void use_what_was_lent(void)
{
    collect_every_way();
    assert_list(lent->local, 100);
    assert_list(lent->root, 200);
    assert_list(*in_malloc_memory, 300);
    lent->local = new_list(50);
    clear_dead_stack();
    collect_every_way();
    assert_list(lent->local, 50);
    assert_int_equal(gcs_remove_root(&lent->root), 0);
    assert_int_equal(gcs_remove_root(in_malloc_memory), 0);
}

static void fork_once_lent(void)
{
    WAIT_UNTIL(lent);
    run_in_a_child(use_what_was_lent);
    done = true;
}

static __attribute__((no_sanitize_address)) void lend_from_the_stack(void)
{
    struct lent own = { new_list(100), new_list(200) };

    in_malloc_memory = calloc(1, sizeof(void *));
    assert_int_equal(gcs_add_root(in_malloc_memory, "in_malloc_memory"), 0);
    *in_malloc_memory = new_list(300);
    assert_int_equal(gcs_add_root(&own.root, "own.root"), 0);
    lent = &own;
    WAIT_UNTIL(done);
    lent = NULL;
    assert_int_equal(gcs_remove_root(&own.root), 0);
}

static void a_child_may_use_what_lies_on_the_first_threads_stack(void)
{
    start();
    pthread_t thread = spawn(fork_once_lent);
    lend_from_the_stack();
    join(thread);
}

static void a_child_may_use_what_lies_on_another_threads_stack(void)
{
    start();
    pthread_t thread = spawn(lend_from_the_stack);
    fork_once_lent();
    join(thread);
}

static void do_nothing(void)
{
}

static void fork_and_leave(int number)
{
    (void)number;
    run_in_a_child(do_nothing);
    puts("reported");
    exit(0);
}

/* The library aborts while it holds its lock. */
static void a_crash_handler_may_fork_and_exit(void)
{
    start();
    sigaction(SIGABRT, &(struct sigaction){ .sa_handler = fork_and_leave }, NULL);
    gcs_handle *handle = watch(NULL);
    gcs_handle_free(handle);
    gcs_handle_free(handle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EVERY_MODE(a_guard_may_be_registered_before_the_collector_starts),
        ISOLATED(a_fork_handler_may_use_the_heap),
        ISOLATED(a_child_may_be_the_first_to_start_the_collector),
        IN_EVERY_MODE(a_child_may_use_what_lies_on_the_first_threads_stack),
        IN_EVERY_MODE(a_child_may_use_what_lies_on_another_threads_stack),
        ISOLATED(a_crash_handler_may_fork_and_exit, .words = { "reported" }),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
