/* Threads that come, go, block and spin while others collect. */
#include "tests/support/collector/fixture.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>

static _Atomic int ready;
static _Atomic bool done;
static pthread_barrier_t all_here;

static void live_briefly(void)
{
    struct node *list = new_list(200);
    pthread_barrier_wait(&all_here);
    churn(64 * KB);
    assert_list(list, 200);
    int choice = ready++ % 3;
    if (choice == 0)
        gcs_thread_detach();
    else if (choice == 1)
        pthread_exit(NULL);
}

static void hundreds_of_threads_exit_with_or_without_detaching(void)
{
    enum { THREADS = 300 };
    start();
    uint64_t before = stats().threads;
    pthread_t threads[THREADS];
    pthread_barrier_init(&all_here, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++) {
        threads[i] = spawn(live_briefly);
        if (i % 50 == 0)
            gcs_collect(i / 50 % 3);
    }
    WAIT_UNTIL(stats().threads == before + THREADS);
    collect_every_way();
    pthread_barrier_wait(&all_here);
    for (int i = 0; i < THREADS; i++) {
        if (i % 10 == 0)
            gcs_collect(0);
        join(threads[i]);
    }
    assert_int_equal(stats().threads, before);
    gcs_collect(2);
    assert_in_range(live_bytes(), 0, 64 * KB);
}

static void collect_until_done(void)
{
    for (int i = 0; !done; i++) {
        if (i % 16 == 15)
            gcs_collect_full(GCS_COLLECT_BACKGROUND);
        else
            gcs_collect(i % 4 == 3);
        usleep(50);
    }
}

static void use_a_short_list(void)
{
    assert_list(new_list(50), 50);
}

static void threads_attach_and_exit_during_collections(void)
{
    start();
    pthread_t collector = spawn(collect_until_done);
    for (int i = 0; i < 400; i++)
        apart(use_a_short_list);
    done = true;
    join(collector);
    assert_in_range(stats().committed_bytes, 0, 64 * MB);
}

static void attach_twice(void)
{
    uint64_t attached = stats().threads;
    assert_int_equal(gcs_init(NULL), 0);
    assert_int_equal(gcs_thread_attach(), 0);
    gcs_thread_detach();
    gcs_thread_detach();
    use_a_short_list();
    assert_int_equal(stats().threads, attached);
    gcs_thread_detach();
    assert_int_equal(stats().threads, attached - 1);
    assert_int_equal(gcs_thread_attach(), 0);
    use_a_short_list();
}

static void attaching_nests(void)
{
    start();
    apart(attach_twice);
}

static void *init_and_allocate(void *unused)
{
    pthread_barrier_wait(&all_here);
    assert_int_equal(gcs_init(NULL), 0);
    churn(16 * MB);
    return unused;
}

static void any_thread_may_be_the_first(void)
{
    pthread_t threads[4];
    pthread_barrier_init(&all_here, NULL, 4);
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, init_and_allocate, NULL), 0);
    for (int i = 0; i < 4; i++)
        join(threads[i]);
    start();
    collect_every_way();
}

static pthread_t main_thread;

static void outlive_the_main_thread(void)
{
    struct node *list = new_list(1000);
    join(main_thread);
    collect_every_way();
    assert_list(list, 1000);
    _exit(0);
}

static void the_main_thread_may_exit_first(void)
{
    start();
    main_thread = pthread_self();
    spawn(outlive_the_main_thread);
    pthread_exit(NULL);
}

static int pipe_ends[2];

static void block_in_read(void)
{
    struct node *list = new_list(100);
    char *buffer = gcs_new_bytes(8);
    ready++;
    assert_int_equal(read(pipe_ends[0], buffer, 8), 3);
    assert_string_equal(buffer, "go");
    assert_list(list, 100);
}

static void spin(void)
{
    struct node *list = new_list(100);
    errno = EDOM;
    ready++;
    while (!done)
        continue;
    assert_int_equal(*(volatile int *)&errno, EDOM);
    assert_list(list, 100);
}

static void blocked_and_spinning_threads_hold_nothing_up(void)
{
    start();
    assert_int_equal(pipe(pipe_ends), 0);
    pthread_t reader = spawn(block_in_read), spinner = spawn(spin);
    WAIT_UNTIL(ready == 2);
    collect_every_way();
    done = true;
    assert_int_equal(write(pipe_ends[1], "go", 3), 3);
    join(reader);
    join(spinner);
}

/* Servers often block every signal in their workers, and take them with sigwait in one thread. */
static void a_thread_that_inherits_a_full_signal_mask_can_be_stopped(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    blocked_and_spinning_threads_hold_nothing_up();
}

static void a_cancelled_thread_is_detached(void)
{
    start();
    uint64_t before = stats().threads;
    assert_int_equal(pipe(pipe_ends), 0);
    pthread_t reader = spawn(block_in_read), collector = spawn(collect_until_done);
    WAIT_UNTIL(ready == 1 && collections() > 20);
    pthread_cancel(reader);
    pthread_cancel(collector);
    join(reader);
    join(collector);
    collect_every_way();
    assert_int_equal(stats().threads, before);
}

/* A signal makes poll fail, whatever SA_RESTART says. */
static void *poll_then_read(void *buffer)
{
    ready++;
    assert_int_equal(poll(&(struct pollfd){ .fd = pipe_ends[0], .events = POLLIN }, 1, -1), 1);
    assert_int_equal(read(pipe_ends[0], buffer, 8), 3);
    errno = EDOM;
    return buffer;
}

static void wait_in_a_blocking_call(void)
{
    struct node *list = new_list(100);
    assert_string_equal(gcs_blocking(poll_then_read, gcs_new_bytes(8)), "go");
    assert_int_equal(errno, EDOM);
    assert_list(list, 100);
}

static void a_blocking_call_is_never_interrupted(void)
{
    start();
    assert_int_equal(pipe(pipe_ends), 0);
    pthread_t waiter = spawn(wait_in_a_blocking_call);
    WAIT_UNTIL(ready == 1);
    for (int i = 0; i < 5; i++)
        collect_every_way();
    assert_int_equal(write(pipe_ends[1], "go", 3), 3);
    join(waiter);
}

static void *nap(void *unused)
{
    assert_int_equal(usleep(1), 0);
    return unused;
}

static void blocking_calls_race_with_collections(void)
{
    start();
    pthread_t collector = spawn(collect_until_done);
    for (int i = 0; i < 2000; i++) {
        struct node *list = new_list(20);
        gcs_blocking(nap, NULL);
        assert_list(list, 20);
    }
    done = true;
    join(collector);
}

/* Almost all of this loop is the inline allocation and the barrier, on young and old slots. */
static void allocate_and_store(void)
{
    enum { SLOTS = 64 };
    void **table = gcs_new_refs(SLOTS);
    for (long i = 0; !done; i++) {
        const struct node *old = table[i % SLOTS];
        if (old && (old->number != i - SLOTS || old->left->number != SLOTS - i || old->right))
            fail();
        GCS_STORE(table[i % SLOTS], new_node(i, new_node(-i, NULL)));
    }
}

static void a_thread_can_be_stopped_anywhere_in_the_fast_paths(void)
{
    start();
    pthread_t threads[] = { spawn(allocate_and_store), spawn(allocate_and_store),
                            spawn(collect_until_done) };
    WAIT_UNTIL(collections() > 150);
    done = true;
    for (int i = 0; i < 3; i++)
        join(threads[i]);
}

enum { PUSHERS = 4, PUSHES = 50000 };

static void push_without_a_lock(void)
{
    struct node *stack = roots[0];
    for (int i = 0; i < PUSHES; i++) {
        struct node *node = new_node(0, NULL);
        do {
            struct node *top = __atomic_load_n(&stack->left, __ATOMIC_ACQUIRE);
            node->number = top ? top->number + 1 : 0;
            GCS_STORE(node->left, top);
        } while (!gcs_compare_and_swap(&stack->left, node->left, node));
    }
}

static void compare_and_swap_loses_nothing(void)
{
    start();
    roots[0] = new_node(0, NULL);
    pthread_t collector = spawn(collect_until_done), pushers[PUSHERS];
    for (int i = 0; i < PUSHERS; i++)
        pushers[i] = spawn(push_without_a_lock);
    for (int i = 0; i < PUSHERS; i++)
        join(pushers[i]);
    done = true;
    join(collector);
    assert_list(((struct node *)roots[0])->left, PUSHERS * PUSHES);
}

/* A thread stopped in here holds the locks of malloc and stdio. */
static void use_libc(void)
{
    FILE *sink = fopen("/dev/null", "w");
    assert_non_null(sink);
    for (size_t i = 0; !done; i++) {
        void *volatile block = malloc(2000 + i % 5000);
        fprintf(sink, "%p", block);
        fflush(NULL);
        free(block);
    }
    fclose(sink);
}

static void a_collection_needs_no_lock_of_libc(void)
{
    mallopt(M_ARENA_MAX, 1);
    start();
    pthread_t user = spawn(use_libc);
    for (int i = 0; i < 100; i++) {
        roots[i % ROOTS] = new_list(100 * i);
        gcs_handle_new_dependent(roots[i % ROOTS], new_list(1));
        gcs_collect(i % 3);
    }
    done = true;
    join(user);
}

static void a_program_may_exit_while_its_threads_collect(void)
{
    start();
    roots[0] = new_list(100000);
    spawn(allocate_and_store);
    spawn(collect_until_done);
    WAIT_UNTIL(collections() > 50);
}

/* The steps of gcs_new, with a pause where a signal could bring one. */
static void a_pause_may_come_just_before_the_slow_path(void)
{
    start();
    const gcs_type *large = gcs_define_type("large", MB, NULL, 0);
    const struct gcs_type_layout_ *layout = gcs_layout_(large);
    gcs_lanes_v2[layout->lane / sizeof *gcs_lanes_v2].next += layout->footprint;
    gcs_collect(0);
    assert_non_null(gcs_refill_v2(layout->header, layout->footprint));
    assert_int_equal(gcs_generation_of(gcs_new(large)), 2);
}

static void *count_page;

/* Makes a card hot. Then the steps of GCS_STORE, with a pause between the test and the store. */
static void store_plainly_across_a_pause(void)
{
    WAIT_UNTIL(ready == 1);
    void **volatile slot = (void **)roots[0] + 1;
    while (gcs_needs_barrier_(slot))
        GCS_STORE(*slot, NULL);
    struct node *volatile value = new_list(10);
    ready = 2;
    while (!done)
        continue;
    *slot = value;
}

static void let_the_other_thread_go_first(int number)
{
    (void)number;
    mprotect(count_page, getpagesize(), PROT_READ | PROT_WRITE);
    ready = 1;
    WAIT_UNTIL(ready == 2);
}

/* A fault holds this thread between its read of the card's count of calls and its write. */
static void a_late_count_does_not_hide_a_hot_card(void)
{
    start();
    void **table = roots[0] = gcs_new_pinned(gcs_reference_type(), 2);
    pthread_t other = spawn(store_plainly_across_a_pause);
    uintptr_t count = (uintptr_t)gcs_lines_v2.needs_barrier +
                      ((uintptr_t)table >> GCS_LINE_SHIFT_ & gcs_lines_v2.mask);

    count_page = (void *)(count - count % getpagesize());
    sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = let_the_other_thread_go_first }, NULL);
    assert_int_equal(mprotect(count_page, getpagesize(), PROT_READ), 0);
    GCS_STORE(table[0], NULL);
    signal(SIGSEGV, SIG_DFL);
    assert_int_equal(ready, 2);

    gcs_collect(0);
    done = true;
    join(other);
    gcs_collect(1);
    churn(MB);
    assert_list(table[1], 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EVERY_MODE(hundreds_of_threads_exit_with_or_without_detaching),
        IN_EVERY_MODE(threads_attach_and_exit_during_collections),
        ISOLATED(attaching_nests),
        ISOLATED(a_pause_may_come_just_before_the_slow_path),
        ISOLATED(a_late_count_does_not_hide_a_hot_card),
        ISOLATED(any_thread_may_be_the_first),
        ISOLATED(the_main_thread_may_exit_first, .settings = "GCS_VERIFY=1"),
        IN_EVERY_MODE(blocked_and_spinning_threads_hold_nothing_up),
        ISOLATED(a_thread_that_inherits_a_full_signal_mask_can_be_stopped),
        IN_EVERY_MODE(a_cancelled_thread_is_detached),
        IN_EVERY_MODE(a_blocking_call_is_never_interrupted),
        IN_EVERY_MODE(blocking_calls_race_with_collections),
        IN_EVERY_MODE(a_thread_can_be_stopped_anywhere_in_the_fast_paths),
        ISOLATED(a_thread_can_be_stopped_anywhere_in_the_fast_paths, .settings = "GCS_VERIFY=1"),
        IN_EVERY_MODE(compare_and_swap_loses_nothing),
        IN_EVERY_MODE(a_collection_needs_no_lock_of_libc),
        IN_EVERY_MODE(a_program_may_exit_while_its_threads_collect),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
