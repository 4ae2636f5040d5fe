/* The suspend signal beside the program's own signals and its blocked system calls. */
#include "tests/support/collector/fixture.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>

#define SIGNAL_STACK_DISARMS (1u << 31)

static _Atomic int stage;

static void wait_in_handler(int number)
{
    (void)number;
    /* A resumed poll jumps, and AddressSanitizer complains of jumps on a stack that it cannot see.
     */
    for (stage = 1; stage != 2;)
        IS_SANITIZED ? sched_yield() : poll(NULL, 0, 1);
}

static __attribute__((noinline)) void hold_a_list_through_a_signal(void)
{
    struct node *volatile list = new_list(100);
    raise(SIGUSR1);
    assert_list(list, 100);
}

static void take_a_signal_on(void *memory, size_t bytes)
{
    stack_t before;

    sigaltstack(&(stack_t){ memory, (int)SIGNAL_STACK_DISARMS, bytes }, &before);
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = wait_in_handler, .sa_flags = SA_ONSTACK },
              NULL);
    hold_a_list_through_a_signal();
    sigaltstack(&before, NULL);
}

static void take_a_signal_far_away(void)
{
    static char stack[256 * KB];
    take_a_signal_on(stack, sizeof stack);
}

/* The frames that hold the list lie below the signal stack. */
static __attribute__((no_sanitize_address)) void take_a_signal_on_the_own_stack(void)
{
    char stack[256 * KB];
    take_a_signal_on(stack, sizeof stack);
}

static void a_signal_stack_may_disarm_itself(void)
{
    void (*const bodies[])(void) = { take_a_signal_far_away, take_a_signal_on_the_own_stack };

    start();
    for (size_t i = 0; i < 2; i++) {
        stage = 0;
        pthread_t thread = spawn(bodies[i]);
        WAIT_UNTIL(stage == 1);
        collect_every_way();
        stage = 2;
        join(thread);
    }
}

static void spin(void)
{
    for (stage = 1; stage != 2;)
        continue;
}

static void a_daemon_may_reset_every_signal(void)
{
    start();
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    pthread_t thread = spawn(spin);
    WAIT_UNTIL(stage == 1);
    collect_every_way();
    stage = 2;
    join(thread);
}

static void do_nothing(int number)
{
    (void)number;
}

static void taking_the_suspend_signal_over_is_named(void)
{
    start();
    signal(SIGPWR, do_nothing);
    spawn(spin);
    WAIT_UNTIL(stage == 1);
    gcs_collect(0);
}

static _Atomic long spins;

static void count_spins(void)
{
    for (;;)
        spins++;
}

static void wait_for_a_spin(int number)
{
    (void)number;
    for (long before = spins; spins == before;)
        sched_yield();
    stage++;
}

static pthread_t collecting_thread;

static void *pester(void *unused)
{
    for (int sent = 0; sent < 50; sent++) {
        usleep(500);
        pthread_kill(collecting_thread, SIGUSR1);
        WAIT_UNTIL(stage > sent);
    }
    return unused;
}

/* In a pause, the handler would wait for ever. */
static void no_handler_runs_inside_a_pause(void)
{
    pthread_t sender;

    start();
    roots[0] = new_list(50000);
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = wait_for_a_spin }, NULL);
    spawn(count_spins);
    WAIT_UNTIL(spins > 0);
    collecting_thread = pthread_self();
    assert_int_equal(pthread_create(&sender, NULL, pester, NULL), 0);
    while (stage < 50)
        gcs_collect(2);
    join(sender);
}

static void collect_once(void)
{
    gcs_collect(0);
}

/* Blocking the signal stands for the time that execve spends in the kernel. */
static void no_suspend_signal_outlasts_an_exec(void)
{
    sigset_t set;

    start();
    sigemptyset(&set);
    sigaddset(&set, SIGPWR);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    spawn(collect_once);
    WAIT_UNTIL(sigpending(&set) == 0 && sigismember(&set, SIGPWR));
    execlp("grep", "grep", "-q", "^SigPnd:.0*$", "/proc/self/status", NULL);
    fail();
}

#ifdef __x86_64__

enum { WRITTEN_BYTES = 1 << 20, WAYS_TO_WRITE = 4 };

static int ends[2], way;
static _Atomic long result;

static void write_it_all(void)
{
    unsigned char *bytes = gcs_new_bytes(WRITTEN_BYTES);
    struct iovec parts[] = { { bytes, 300000 },
                             { NULL, 0 },
                             { bytes + 300000, WRITTEN_BYTES - 300000 } };

    for (size_t i = 0; i < WRITTEN_BYTES; i++)
        bytes[i] = i % 251;
    result = way == 0   ? write(ends[1], bytes, WRITTEN_BYTES)
             : way == 1 ? writev(ends[1], parts, 3)
             : way == 2
                 ? send(ends[1], bytes, WRITTEN_BYTES, MSG_NOSIGNAL)
                 : sendmsg(ends[1], &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 3 }, 0);
    close(ends[1]);
}

static void a_pause_does_not_cut_a_write_short(void)
{
    start();
    for (way = 0; way < WAYS_TO_WRITE; way++) {
        unsigned char block[20000];
        size_t total = 0;
        assert_int_equal(way < 2 ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
        pthread_t writer = spawn(write_it_all);
        for (ssize_t count; (count = read(ends[0], block, sizeof block)) > 0; gcs_collect(0))
            for (ssize_t i = 0; i < count; i++)
                assert_int_equal(block[i], total++ % 251);
        join(writer);
        assert_int_equal(result, WRITTEN_BYTES);
        assert_int_equal(total, WRITTEN_BYTES);
    }
}

static void collect_until_there_is_a_result(void)
{
    while (!result) {
        gcs_collect(0);
        usleep(20);
    }
}

static void the_programs_own_signal_still_cuts_a_write_short(void)
{
    start();
    assert_int_equal(pipe(ends), 0);
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
    pthread_t writer = spawn(write_it_all);
    assert_int_equal(poll(&(struct pollfd){ .fd = ends[0], .events = POLLIN }, 1, -1), 1);
    collect_every_way();
    for (; !result; usleep(1000))
        pthread_kill(writer, SIGUSR1);
    join(writer);
    assert_in_range(result, 1, WRITTEN_BYTES - 1);
}

static void pauses_do_not_put_off_a_sockets_timeout(void)
{
    const struct timeval timeout = { .tv_sec = 1 };

    start();
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    assert_int_equal(setsockopt(ends[1], SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout), 0);
    pthread_t writer = spawn(write_it_all);
    assert_int_equal(poll(&(struct pollfd){ .fd = ends[0], .events = POLLIN }, 1, -1), 1);
    collect_until_there_is_a_result();
    join(writer);
    assert_in_range(result, 1, WRITTEN_BYTES - 1);
}

static long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* A wait that began anew after each pause would never end. */
static void sleep_and_poll(void)
{
    struct node *volatile list = new_list(100);
    struct pollfd ready = { .fd = ends[0], .events = POLLIN };
    long start_ms = now_ms();

    assert_int_equal(usleep(100000), 0);
    assert_int_equal(poll(&ready, 1, 100), 0);
    assert_true(now_ms() - start_ms >= 200);
    stage = 1;
    assert_int_equal(poll(&ready, 1, -1), 1);
    assert_int_equal(ready.revents, POLLIN);
    assert_list(list, 100);
}

static void a_pause_does_not_end_a_sleep_or_a_poll(void)
{
    start();
    assert_int_equal(pipe(ends), 0);
    pthread_t collector = spawn(collect_until_there_is_a_result), sleeper = spawn(sleep_and_poll);
    WAIT_UNTIL(stage == 1);
    collect_every_way();
    assert_int_equal(write(ends[1], "", 1), 1);
    join(sleeper);
    result = 1;
    join(collector);
}

static void sleep_until_signalled(void)
{
    struct timespec left;

    stage = 1;
    assert_int_equal(nanosleep(&(struct timespec){ .tv_sec = 100 }, &left), -1);
    assert_int_equal(errno, EINTR);
    assert_in_range(left.tv_sec, 60, 100);
    result = 1;
}

static void the_programs_own_signal_still_ends_a_sleep(void)
{
    start();
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
    pthread_t collector = spawn(collect_until_there_is_a_result),
              sleeper = spawn(sleep_until_signalled);
    WAIT_UNTIL(stage == 1);
    collect_every_way();
    assert_int_equal(result, 0);
    for (; !result; usleep(1000))
        pthread_kill(sleeper, SIGUSR1);
    join(sleeper);
    join(collector);
}

#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EVERY_MODE(a_signal_stack_may_disarm_itself),
        ISOLATED(a_daemon_may_reset_every_signal),
        ISOLATED(taking_the_suspend_signal_over_is_named, .signal = SIGABRT,
                 .words = { "GCS_SUSPEND_SIGNAL" }),
        ISOLATED(no_handler_runs_inside_a_pause),
        ISOLATED(no_suspend_signal_outlasts_an_exec),
#ifdef __x86_64__
        ISOLATED(a_pause_does_not_cut_a_write_short),
        ISOLATED(pauses_do_not_put_off_a_sockets_timeout),
        ISOLATED(the_programs_own_signal_still_cuts_a_write_short),
        ISOLATED(a_pause_does_not_end_a_sleep_or_a_poll),
        ISOLATED(the_programs_own_signal_still_ends_a_sleep),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
