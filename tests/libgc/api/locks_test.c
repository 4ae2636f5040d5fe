/* The collector's locks beside those of the loader and of malloc, and beside signal stacks. */
#include "tests/support/collector/fixture.h"

#include <link.h>
#include <malloc.h>
#include <sys/wait.h>

static _Atomic bool done, has_begun;

static void fork_and_wait(void (*body)(void))
{
    int status;
    pid_t child = fork();

    if (child == 0) {
        alarm(20);
        if (body)
            body();
        _exit(0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void collect_until_done(void)
{
    for (; !done; usleep(100))
        gcs_collect(0);
}

static int collect_slowly(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)module, (void)size, (void)unused;
    usleep(5000);
    use_a_list_across_collections();
    return 0;
}

static void the_heap_may_be_used_while_listing_libraries(void)
{
    start();
    pthread_t thread = spawn(collect_until_done);
    dl_iterate_phdr(collect_slowly, NULL);
    done = true;
    join(thread);
}

static int wait_until_done(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)module, (void)size, (void)unused;
    has_begun = true;
    WAIT_UNTIL(done);
    return 1;
}

static void list_libraries_until_done(void)
{
    dl_iterate_phdr(wait_until_done, NULL);
}

static struct node *outlives_its_thread;

static void add_a_root(void)
{
    assert_int_equal(gcs_add_root(&outlives_its_thread, "outlives its thread"), 0);
    outlives_its_thread = new_list(100);
}

static void use_a_root_of_an_ended_thread(void)
{
    join(spawn(add_a_root));
    use_a_list_across_collections();
    assert_list(outlives_its_thread, 100);
    assert_int_equal(gcs_remove_root(&outlives_its_thread), 0);
}

static void a_child_may_inherit_the_loaders_lock(void)
{
    start();
    pthread_t thread = spawn(list_libraries_until_done);
    WAIT_UNTIL(has_begun);
    fork_and_wait(use_a_root_of_an_ended_thread);
    done = true;
    join(thread);
}

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool is_forking;

static void lock_guard(void)
{
    is_forking = true;
    pthread_mutex_lock(&guard);
}

static void unlock_guard(void)
{
    pthread_mutex_unlock(&guard);
}

static void register_guard(void)
{
    pthread_atfork(lock_guard, unlock_guard, unlock_guard);
}

/* Before the library's constructor, as in a program that loads it with dlopen. */
__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = register_guard;

static void collect_under_the_guard(void)
{
    pthread_mutex_lock(&guard);
    has_begun = true;
    WAIT_UNTIL(is_forking);
    gcs_collect(0);
    pthread_mutex_unlock(&guard);
    WAIT_UNTIL(done);
}

/* malloc_stats holds each arena's lock while it prints that arena's figures. */
static ssize_t dawdle_in_second_arena(void *unused, const char *text, size_t length)
{
    (void)unused;
    if (memmem(text, length, "Arena 1:", strlen("Arena 1:"))) {
        has_begun = true;
        usleep(700000);
    }
    return (ssize_t)length;
}

static void hold_an_arena(void)
{
    FILE *real = stderr;

    stderr = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = dawdle_in_second_arena });
    setvbuf(stderr, NULL, _IONBF, 0);
    malloc_stats();
    fclose(stderr);
    stderr = real;
    has_begun = true;
    WAIT_UNTIL(done);
}

static void fork_once_begun(void)
{
    WAIT_UNTIL(has_begun);
    fork_and_wait(NULL);
    done = true;
}

static void a_fork_does_not_yield_while_it_holds_mallocs_locks(void)
{
    enum { STACKS = 64 };
    static char stacks[STACKS][64];

    start();
    is_forking = false;
    pthread_t collector = spawn(collect_under_the_guard);
    fork_once_begun();
    join(collector);

    has_begun = done = is_forking = false;
    pthread_t forker = spawn(fork_once_begun), holder = spawn(hold_an_arena);
    WAIT_UNTIL(is_forking);
    /* This calls malloc under the collector's lock. */
    for (size_t i = 0; i < STACKS; i++)
        assert_non_null(gcs_add_stack(stacks[i], sizeof *stacks));
    join(forker);
    join(holder);
}

static void handle_on_a_signal_stack(void (*handler)(int))
{
    static char memory[256 * KB];

    assert_int_equal(sigaltstack(&(stack_t){ .ss_sp = memory, .ss_size = sizeof memory }, NULL), 0);
    sigaction(SIGALRM,
              &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK | SA_RESTART },
              NULL);
}

static void fork_from_handler(int number)
{
    (void)number;
    fork_and_wait(NULL);
}

static void collect_without_rest(void)
{
    while (!done)
        gcs_collect(0);
}

static void a_handler_on_a_signal_stack_may_fork_during_collections(void)
{
    start();
    struct node *list = new_list(100);
    pthread_t thread = spawn(collect_without_rest);
    handle_on_a_signal_stack(fork_from_handler);
    WAIT_UNTIL(collections() > 1);
    for (int i = 0; i < 20; i++)
        raise(SIGALRM);
    done = true;
    join(thread);
    assert_list(list, 100);
}

static _Atomic unsigned asked, collected;
static _Atomic bool was_signalled;

static void collect_when_asked(void)
{
    for (; !done; usleep(20)) {
        if (collected < asked) {
            gcs_collect(0);
            collected++;
        }
    }
}

static void *sit_out_a_collection(void *unused)
{
    asked++;
    WAIT_UNTIL(collected == asked);
    return unused;
}

static timer_t timer;

static void be_stopped_in_handler(int number)
{
    (void)number;
    sit_out_a_collection(NULL);
    was_signalled = true;
}

static void *block_if_signalled(void *is_over)
{
    *(bool *)is_over = was_signalled;
    return *(bool *)is_over ? sit_out_a_collection(NULL) : NULL;
}

/* The signal has to come within a few instructions of the loop, so it is sent many times. */
static void a_pause_may_stop_a_handler_on_the_way_into_a_blocking_call(void)
{
    struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
                              .sigev_signo = SIGALRM,
                              ._sigev_un._tid = gettid() };

    start();
    struct node *list = new_list(100);
    pthread_t thread = spawn(collect_when_asked);
    handle_on_a_signal_stack(be_stopped_in_handler);
    assert_int_equal(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
    for (int i = 0; i < 200; i++) {
        was_signalled = false;
        timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 100000 }, NULL);
        for (bool is_over = false; !is_over;)
            gcs_blocking(block_if_signalled, &is_over);
    }
    done = true;
    join(thread);
    assert_list(list, 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(the_heap_may_be_used_while_listing_libraries, .settings = "GCS_VERIFY=1"),
        ISOLATED(a_child_may_inherit_the_loaders_lock, .settings = "GCS_VERIFY=1"),
        /* ASan's malloc_stats prints past stdio. A thread that starts or ends during a fork can
           leave its allocator locked. */
        ISOLATED(a_fork_does_not_yield_while_it_holds_mallocs_locks,
                 .settings = "GCS_MODE=workstation", .words = { "" }),
        ISOLATED(a_handler_on_a_signal_stack_may_fork_during_collections),
        ISOLATED(a_pause_may_stop_a_handler_on_the_way_into_a_blocking_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
