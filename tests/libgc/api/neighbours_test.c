/* The collector beside what else a C program uses: the optimiser, errno, sleeps, cancellation,
 * guard pages, fault handlers and fork. */
#include "tests/support/collector/fixture.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

enum { ITEMS = 500 };

__attribute__((noinline)) static void make_array(void)
{
    roots[0] = gcs_new_bytes(ITEMS * sizeof(long));
}

__attribute__((noinline)) static void allocate_a_little(void)
{
    churn(8 * KB);
}

/* Left to itself, gcc keeps only `array - first`, which points nowhere near the array. */
__attribute__((noinline)) static void fill(long first, long end)
{
    long *array = roots[0];
    for (long i = first; i < end; i++) {
        allocate_a_little();
        array[i - first] = i;
    }
}

static void a_loop_with_an_offset_index_keeps_its_array(void)
{
    static volatile long first = 5000;
    start();
    apart(make_array);
    fill(first, first + ITEMS);
    for (long i = 0; i < ITEMS; i++)
        assert_int_equal(((long *)roots[0])[i], first + i);
    assert_true(collections() > 0);
}

static void allocation_leaves_errno_alone(void)
{
    start();
    volatile int *error = &errno;
    for (long i = 0; i < 3000000; i++) {
        *error = EPIPE;
        gcs_keep_alive(gcs_new_bytes(i % 100000 ? 40 : MB));
        if (*error != EPIPE)
            fail_msg("errno became %d", *error);
    }
}

static void allocate_with_a_cancel_pending(void)
{
    pthread_cancel(pthread_self());
    churn(80 * MB);
    pthread_testcancel();
}

static void a_pending_cancel_does_not_strike_inside_a_collection(void)
{
    start();
    apart(allocate_with_a_cancel_pending);
    collect_every_way();
}

static _Atomic bool blocked, cleaned_up;

static void *block_for_ever(void *unused)
{
    for (blocked = true; blocked;)
        pause();
    return unused;
}

static void clean_up(void *handle)
{
    assert_list(gcs_handle_get(handle), 10);
    gcs_handle_free(handle);
    cleaned_up = true;
}

static void block_under_a_cleanup_handler(void)
{
    pthread_cleanup_push(clean_up, gcs_handle_new(new_list(10), GCS_HANDLE_STRONG));
    gcs_blocking(block_for_ever, NULL);
    pthread_cleanup_pop(0);
}

static void a_cancelled_blocking_call_may_use_the_heap_to_clean_up(void)
{
    start();
    pthread_t thread = spawn(block_under_a_cleanup_handler);
    WAIT_UNTIL(blocked);
    pthread_cancel(thread);
    join(thread);
    assert_true(cleaned_up);
    collect_every_way();
}

static void a_stack_may_be_registered_with_its_guard_page(void)
{
    start();
    struct node **stack =
        mmap(NULL, 256 * KB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(stack, getpagesize(), PROT_NONE), 0);
    assert_non_null(gcs_add_stack(stack, 256 * KB));
    stack[32000] = new_list(100);
    collect_every_way();
    assert_list(stack[32000], 100);
}

static const gcs_type *define_finalizable(size_t size, void (*finalizer)(void *object))
{
    return gcs_define_type_from(&(gcs_type_spec){ .size = sizeof(gcs_type_spec),
                                                  .name = "finalizable",
                                                  .object_size = size,
                                                  .finalizer = finalizer });
}

static void finalize_a_few(void (*finalizer)(void *object))
{
    const gcs_type *type = define_finalizable(8, finalizer);
    for (int i = 0; i < 100; i++)
        gcs_new(type);
    gcs_collect(2);
    gcs_wait_for_finalizers();
    assert_true(stats().finalizers_run > 0);
}

static void take_five_microseconds(void *object)
{
    (void)object;
    for (clock_t end = clock() + 5 * CLOCKS_PER_SEC / 1000000; clock() < end;)
        continue;
}

static void garbage_that_waits_for_slow_finalizers_does_not_exhaust_the_heap(void)
{
    start();
    const gcs_type *type = define_finalizable(1000, take_five_microseconds);
    for (int i = 0; i < 60000; i++)
        assert_non_null(gcs_new(type));
}

static sigjmp_buf recovery;

static void recover(int number)
{
    siglongjmp(recovery, number);
}

static void touch_a_guard_page(void *object)
{
    (void)object;
    volatile char *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (sigsetjmp(recovery, 1) == 0) {
        *page = 1;
        fail();
    }
}

/* Runtimes catch null dereferences and stack overflows this way. */
static void a_fault_in_a_finalizer_reaches_the_handler(void)
{
    start();
    signal(SIGSEGV, recover);
    finalize_a_few(touch_a_guard_page);
}

/* Returns while a background collection that allocation started is marking. */
static void allocate_until_marking(void)
{
    roots[0] = new_list(1000000);
    gcs_collect(2);
    for (uint64_t before = stats().collections[1]; stats().collections[1] == before;)
        gcs_new_bytes(MB);
}

/* The program has one thread, so it has no reason to expect a signal. */
static void the_collector_does_not_interrupt_a_lone_thread(void)
{
    start();
    finalize_a_few(take_five_microseconds);
    allocate_until_marking();
    assert_int_equal(usleep(900000), 0);
}

static long peak_kb(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void make_old_dependent(void)
{
    roots[1] = new_node(0, NULL);
    roots[2] = gcs_handle_new_dependent(roots[1], new_node(1, NULL));
}

static void reading_a_handle_during_marking_takes_no_memory(void)
{
    start();
    apart(make_old_dependent);
    gcs_handle *handle = roots[2];
    allocate_until_marking();
    usleep(100000);
    long before_kb = peak_kb();
    for (long i = 0; i < 5000000; i++)
        gcs_keep_alive(gcs_handle_value(handle));
    assert_in_range(peak_kb() - before_kb, 0, 16 * KB);
}

static _Thread_local void *per_thread;
static _Atomic int registered;

static void hold_a_thread_local_root(void)
{
    assert_int_equal(gcs_add_root(&per_thread, "per_thread"), 0);
    per_thread = new_node(0, NULL);
    registered++;
    gcs_blocking(block_for_ever, NULL);
}

static void do_nothing(void)
{
}

/* In the child, the end of a new thread has the C library unmap the stacks of those that vanished,
 * and their thread-local variables with them. */
static void a_child_forgets_the_thread_local_roots_of_other_threads(void)
{
    enum { THREADS = 12 };
    start();
    for (int i = 0; i < THREADS; i++)
        spawn(hold_a_thread_local_root);
    WAIT_UNTIL(registered == THREADS);
    pid_t child = fork();
    if (child == 0) {
        alarm(20);
        join(spawn(do_nothing));
        collect_every_way();
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

/* What a stack slot holds after an int has been stored over a dead pointer. */
static void no_object_lies_where_a_small_int_would_point(void)
{
    start();
    void *firsts[] = { new_node(0, NULL), gcs_new_bytes(MB), gcs_new_pinned(node_type, 1) };
    for (size_t i = 0; i < sizeof firsts / sizeof *firsts; i++)
        assert_in_range((uint32_t)(uintptr_t)firsts[i], 8 * MB, UINT32_MAX);
}

/* The loader leaves such words, with hashes of symbols over pointers into libraries. */
static void no_object_shares_its_upper_half_with_other_memory(void)
{
    start();
    uintptr_t upper = (uintptr_t)new_node(0, NULL) >> 32;
    assert_int_not_equal((uintptr_t)stdout >> 32, upper);
    for (int i = 0; i < 256; i++) {
        void *other = mmap(NULL, 64 * MB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        assert_int_not_equal((uintptr_t)other >> 32, upper);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(no_object_lies_where_a_small_int_would_point),
        ISOLATED(no_object_shares_its_upper_half_with_other_memory,
                 .settings = "GCS_HEAP_LIMIT=24M"),
        ISOLATED(a_loop_with_an_offset_index_keeps_its_array, .settings = "GCS_GEN0_SIZE=256K"),
        ISOLATED(allocation_leaves_errno_alone),
        ISOLATED(a_pending_cancel_does_not_strike_inside_a_collection),
        ISOLATED(a_cancelled_blocking_call_may_use_the_heap_to_clean_up),
        ISOLATED(a_stack_may_be_registered_with_its_guard_page),
        ISOLATED(garbage_that_waits_for_slow_finalizers_does_not_exhaust_the_heap,
                 .settings = "GCS_HEAP_LIMIT=16M"),
        ISOLATED(a_fault_in_a_finalizer_reaches_the_handler),
        ISOLATED(the_collector_does_not_interrupt_a_lone_thread),
        ISOLATED(reading_a_handle_during_marking_takes_no_memory),
        ISOLATED(a_child_forgets_the_thread_local_roots_of_other_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
