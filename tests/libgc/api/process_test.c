/* Fibers, signals, fork and snapshots. */
#include "tests/support/collector/fixture.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <ucontext.h>

enum { FIBERS = 50, FIBER_STACK_BYTES = 64 * KB, TURNS = 4 };

static struct fiber {
    ucontext_t context;
    gcs_stack *stack;
    gcs_handle *watched;
} fibers[FIBERS], *running;
static ucontext_t scheduler;

static void swap_in(void *fiber)
{
    swapcontext(&scheduler, &((struct fiber *)fiber)->context);
}

static void swap_out(void *fiber)
{
    swapcontext(&((struct fiber *)fiber)->context, &scheduler);
}

static void be_a_fiber(void)
{
    long length = 10 + (running - fibers);
    struct node *list = new_list(length);
    running->watched = watch(list);
    for (;;) {
        if (length % 10 == 0)
            gcs_collect((int)(length / 10 % 3));
        churn(16 * KB);
        gcs_switch_stack(swap_out, running);
        assert_list(list, length);
    }
}

static void make_fiber(struct fiber *fiber, void (*body)(void))
{
    getcontext(&fiber->context);
    void *base =
        mmap(NULL, FIBER_STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    fiber->context.uc_stack = (stack_t){ .ss_sp = base, .ss_size = FIBER_STACK_BYTES };
    makecontext(&fiber->context, body, 0);
    fiber->stack = gcs_add_stack(base, FIBER_STACK_BYTES);
    assert_non_null(fiber->stack);
}

static void make_fibers(void)
{
    for (int i = 0; i < FIBERS; i++)
        make_fiber(&fibers[i], be_a_fiber);
}

/* The scheduler's own stack is idle while a fiber collects, and has to be scanned too. */
static void schedule(void)
{
    struct node *own = new_list(77);
    for (running = fibers; running < fibers + FIBERS; running++)
        gcs_switch_stack(swap_in, running);
    assert_list(own, 77);
}

static void fibers_hold_objects_until_their_stacks_are_removed(void)
{
    start();
    make_fibers();
    for (int turn = 0; turn < TURNS; turn++) {
        apart(schedule);
        collect_every_way();
    }
    for (struct fiber *fiber = fibers; fiber < fibers + FIBERS; fiber++) {
        assert_false(is_cleared(fiber->watched));
        gcs_remove_stack(fiber->stack);
        munmap(fiber->context.uc_stack.ss_sp, FIBER_STACK_BYTES);
    }
    gcs_collect(2);
    for (struct fiber *fiber = fibers; fiber < fibers + FIBERS; fiber++)
        assert_true(is_cleared(fiber->watched));
}

/* So small a loop that a compiler would find the thread's lanes once, before it. */
static void allocate_on_each_turn(void)
{
    for (;;) {
        roots[0] = gcs_new(node_type);
        roots[1] = gcs_new_refs(1);
        gcs_switch_stack(swap_out, fibers);
    }
}

static void give_a_turn(void)
{
    const char *node = gcs_new(node_type), *array = (const char *)gcs_new_refs(1);
    gcs_switch_stack(swap_in, fibers);
    assert_ptr_equal(roots[0], node + sizeof(struct node) + GCS_ALIGNMENT);
    assert_ptr_equal(roots[1], array + sizeof(void *) + GCS_ALIGNMENT);
}

static void a_fiber_allocates_from_the_thread_that_resumes_it(void)
{
    start();
    make_fiber(fibers, allocate_on_each_turn);
    give_a_turn();
    apart(give_a_turn);
    give_a_turn();
}

static void an_unregistered_stack_is_named(void)
{
    start();
    make_fibers();
    gcs_remove_stack(fibers[0].stack);
    schedule();
}

static _Atomic bool done;

static void collect_until_done(void)
{
    for (int i = 0; !done; i++) {
        if (i % 8 == 7)
            gcs_collect_full(GCS_COLLECT_BACKGROUND);
        else
            gcs_collect(i % 2);
        usleep(50);
    }
}

static void fibers_switch_while_another_thread_collects(void)
{
    start();
    make_fibers();
    pthread_t collector = spawn(collect_until_done);
    for (int turn = 0; turn < 100; turn++)
        schedule();
    done = true;
    join(collector);
}

static _Atomic int signals_seen;

static void count_signal(int number)
{
    (void)number;
    signals_seen++;
}

static bool is_handled(int number)
{
    struct sigaction action;
    sigaction(number, NULL, &action);
    return action.sa_handler != SIG_DFL;
}

static void run_beside_a_collector(void)
{
    pthread_t collector = spawn(collect_until_done);
    while (collections() < 20)
        assert_list(new_list(1000), 1000);
    done = true;
    join(collector);
}

static void the_suspend_signal_can_be_chosen(void)
{
    signal(SIGPWR, count_signal);
    start_with(&(gcs_config){ .size = sizeof(gcs_config), .suspend_signal = SIGRTMIN + 3 });
    run_beside_a_collector();
    assert_true(is_handled(SIGRTMIN + 3));
    raise(SIGPWR);
    assert_int_equal(signals_seen, 1);
}

static void the_suspend_signal_can_be_named(void)
{
    start();
    run_beside_a_collector();
    assert_true(is_handled(SIGUSR2));
    assert_false(is_handled(SIGPWR));
}

static void a_stray_suspend_signal_is_harmless(void)
{
    start();
    run_beside_a_collector();
    raise(SIGPWR);
    collect_every_way();
}

static void wait_in_handler(int number)
{
    (void)number;
    for (signals_seen = 1; !done;)
        continue;
}

static void take_a_signal_on_another_stack(void)
{
    static char stack[256 * KB];
    stack_t before;
    sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, &before);
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = wait_in_handler, .sa_flags = SA_ONSTACK },
              NULL);
    struct node *volatile list = new_list(100);
    raise(SIGUSR1);
    assert_list(list, 100);
    sigaltstack(&before, NULL);
}

static void a_thread_on_its_signal_stack_keeps_its_objects(void)
{
    start();
    pthread_t thread = spawn(take_a_signal_on_another_stack);
    WAIT_UNTIL(signals_seen);
    collect_every_way();
    done = true;
    join(thread);
}

/* A program that takes its signals with sigwait or signalfd counts on no other thread doing so. */
static void the_collector_threads_take_no_signals(void)
{
    start();
    roots[0] = new_list(100000);
    collect_every_way();
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &term, NULL);
    kill(getpid(), SIGTERM);
    collect_every_way();
    assert_int_equal(sigwaitinfo(&term, NULL), SIGTERM);
}

static const gcs_type *finalizable_type;
static _Atomic int finalized;

static void count_finalized(void *object)
{
    (void)object;
    finalized++;
}

static void drop_finalizable(void)
{
    for (int i = 0; i < 100; i++)
        gcs_new(finalizable_type);
}

static void keep_the_heap_busy(void)
{
    while (!done) {
        roots[1] = new_list(1000);
        gcs_handle_free(watch(roots[1]));
        drop_finalizable();
    }
}

static _Noreturn void go_on_in_the_child(const struct node *list)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    collect_every_way();
    gcs_wait_for_finalizers();
    int before = finalized;
    drop_finalizable();
    gcs_collect(2);
    gcs_wait_for_finalizers();
    assert_true(finalized > before + 90);
    assert_list(list, 1000);
    assert_list(roots[0], 50000);
    _exit(0);
}

static void the_child_of_a_fork_keeps_working(void)
{
    start();
    finalizable_type = gcs_define_type_from(&(gcs_type_spec){
        .size = sizeof(gcs_type_spec), .name = "counted", .finalizer = count_finalized });
    roots[0] = new_list(50000);
    pthread_t threads[] = { spawn(collect_until_done), spawn(keep_the_heap_busy) };
    /* Lets every thread start: a fork can leave ASan's own allocator locked. */
    WAIT_UNTIL(finalized > 0 && stats().collections[2] > 1);
    for (int i = 0; i < 6; i++) {
        const struct node *list = new_list(1000);
        pid_t child = fork();
        if (child == 0)
            go_on_in_the_child(list);
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
    }
    done = true;
    join(threads[0]);
    join(threads[1]);
    assert_list(roots[0], 50000);
}

static void a_snapshot_is_private_and_leaves_no_trace(void)
{
    start();
    signal(SIGCHLD, count_signal);
    char folder[] = "/tmp/gcscope-test-XXXXXX";
    assert_true(mkdtemp(folder) && chdir(folder) == 0);
    roots[0] = new_list(100000);
    assert_int_equal(gcs_snapshot("heap.gcsnap"), 0);

    struct stat first, second;
    assert_int_equal(stat("heap.gcsnap", &first), 0);
    assert_int_equal(first.st_mode & 0777, 0600);
    assert_true(first.st_size > 100000);
    assert_true(stats().snapshot_pause_total_ns > 0);
    assert_list(roots[0], 100000);
    assert_int_equal(signals_seen, 0);
    assert_true(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);

    roots[0] = NULL;
    assert_true(gcs_snapshot("heap.gcsnap") == -1 && errno == EEXIST);
    assert_true(stat("heap.gcsnap", &second) == 0 && second.st_size == first.st_size);
    assert_true(gcs_snapshot("missing/heap.gcsnap") == -1 && errno == ENOENT);
    assert_true(unlink("heap.gcsnap") == 0 && rmdir(folder) == 0);
}

static void statistics_add_up(void)
{
    start();
    enum { NODES = 100000, BYTES = NODES * (sizeof(struct node) + 8) };
    roots[0] = new_list(NODES);
    assert_in_range(stats().allocated_bytes, BYTES, BYTES + 64 * KB);
    churn(10 * MB);
    assert_in_range(stats().allocated_bytes, BYTES + 10 * MB, BYTES + 10 * MB + 64 * KB);
    gcs_collect(2);
    gcs_collect(2);
    gcs_stats now = stats();
    assert_in_range(now.generation_bytes[2], BYTES, BYTES + KB);
    assert_in_range(now.generation_bytes[0] + now.generation_bytes[1], 0, KB);
    assert_int_equal(now.collections[2], 2);
    assert_in_range(now.pause_longest_ns, 1, now.pause_total_ns - 1);
    assert_true(now.committed_bytes >= BYTES && now.snapshot_pause_total_ns == 0);

    /* A program built against an older header has a shorter struct. */
    memset(&now, 0xff, sizeof now);
    gcs_get_stats(&now, offsetof(gcs_stats, pause_total_ns));
    assert_true(now.collections[2] == 2 && now.pause_total_ns == UINT64_MAX);
}

int main(void)
{
    /* AddressSanitizer prints a warning about swapcontext. */
    const struct CMUnitTest tests[] = {
        IN_EVERY_MODE(fibers_hold_objects_until_their_stacks_are_removed, .words = { "" }),
        IN_EVERY_MODE(fibers_switch_while_another_thread_collects, .words = { "" }),
        ISOLATED(a_fiber_allocates_from_the_thread_that_resumes_it, .words = { "" }),
        ISOLATED(an_unregistered_stack_is_named, .signal = SIGABRT, .words = { "gcs_add_stack" }),
        ISOLATED(the_suspend_signal_can_be_chosen),
        ISOLATED(the_suspend_signal_can_be_named, .settings = "GCS_SUSPEND_SIGNAL=SIGUSR2"),
        ISOLATED(the_suspend_signal_can_be_named, .settings = "GCS_SUSPEND_SIGNAL=12"),
        ISOLATED(a_stray_suspend_signal_is_harmless),
        ISOLATED(a_thread_on_its_signal_stack_keeps_its_objects),
        IN_EVERY_MODE(the_collector_threads_take_no_signals),
        IN_EVERY_MODE(the_child_of_a_fork_keeps_working),
        IN_EVERY_MODE(a_snapshot_is_private_and_leaves_no_trace),
        IN_EVERY_MODE(statistics_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
