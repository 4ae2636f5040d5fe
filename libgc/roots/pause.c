#include "libgc/roots/pause.h"

#include <errno.h>
#include <signal.h>
#include <sys/sdt.h>
#include <unistd.h>

#include "libgc/heap/config.h"
#include "libgc/observe/trace.h"
#include "libgc/os/blocked_call.h"
#include "libgc/os/cpu.h"
#include "libgc/os/memcheck.h"
#include "libgc/os/working_memory.h"
#include "libgc/roots/roots.h"

enum { RESEND_NS = 100000 };

/* The value that comes with a request to stop. A real timer's signal has 0. */
enum { STOP_REQUEST = 1 };

#define PATIENCE_NS (10 * NS_PER_SECOND)

struct pause_totals pause_totals;
struct pause_usage pause_usage;

static void (*on_timer)(const ucontext_t *context);

/* The signal may have come just after the thread published its stack, on its way to being safe.
 * What it published is put back, since a handler may be running on another stack. */
static void call_as_interrupted(const ucontext_t *context, void (*call)(void *), void *argument)
{
    struct thread *self = &thread_self;
    const ucontext_t *interrupted = self->interrupted;
    uintptr_t sp = self->sp;

    self->interrupted = context;
    call(argument);
    self->interrupted = interrupted;
    self->sp = sp;
}

static void call_safely(void *call)
{
    thread_safely((void (*)(void *))call, NULL);
}

void pause_step_aside(const ucontext_t *context, void (*call)(void *))
{
    call_as_interrupted(context, call_safely, (void *)call);
}

READS_ANY_MEMORY void pause_allow_signal_stack(void (*call)(void *))
{
    ucontext_t context = { 0 };

    if (thread_self.state >= THREAD_SAFE) {
        call(NULL);
        return;
    }
    sigaltstack(NULL, &context.uc_stack);
    call_as_interrupted(&context, call, NULL);
}

static void stop_if_asked(const ucontext_t *context)
{
    struct thread *self = &thread_self;

    if (self->state != THREAD_ASKED || self->critical)
        return;
    if (gcs_storing_v2 || context_is_mid_allocation(&self->context)) {
        /* It stops at its next allocation, or at the next signal. */
        context_close_lanes(&self->context);
        self->declined = true;
        return;
    }
    pause_step_aside(context, NULL);
}

static void on_suspend_signal(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;

    if (info->si_code == SI_TIMER && info->si_value.sival_int != STOP_REQUEST)
        on_timer(context);
    blocked_call_finish_after(stop_if_asked, context, number);
    errno = saved_errno;
}

/* Returns false if the program has a handler of its own for the signal. */
static bool install_handler(void)
{
    struct sigaction action = { .sa_sigaction = on_suspend_signal,
                                .sa_flags = SA_SIGINFO | SA_RESTART };
    struct sigaction before;
    int number = config.suspend_signal;

    /* Nothing else may run on a stopped thread. sigfillset would leave out the signal by which the
     * C library cancels one, and its cleanup handlers would then run during the pause. */
    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    if (sigaction(number, NULL, &before) != 0)
        return false;
    if (before.sa_sigaction == on_suspend_signal && before.sa_flags & SA_SIGINFO)
        return true;
    return (before.sa_handler == SIG_DFL || before.sa_handler == SIG_IGN ||
            before.sa_sigaction == on_suspend_signal) &&
           sigaction(number, &action, NULL) == 0;
}

static void complain_of_signal(void)
{
    os_complain("signal %d has a handler already or cannot be used to stop threads: choose another "
                "with GCS_SUSPEND_SIGNAL",
                config.suspend_signal);
}

bool pause_init(void (*timer_expired)(const ucontext_t *context))
{
    sigset_t usable;

    on_timer = timer_expired;
    os_signals_but_faults(&usable);
    if (sigismember(&usable, config.suspend_signal) == 1 && install_handler())
        return true;
    complain_of_signal();
    return false;
}

bool pause_signal_is_ours(void)
{
    return install_handler();
}

/* The thread may be inside execve, and a signal that is pending then would kill the new program.
 * The kernel discards only those of timers, so this one poses as such. */
static void send_signal(pid_t pid, struct thread *thread)
{
    siginfo_t info = { .si_code = SI_TIMER };

    info.si_signo = config.suspend_signal;
    info.si_value.sival_int = STOP_REQUEST;
    thread->declined = false;
    /* Real-time signals queue, and the user's queue can be full for a moment. */
    if (syscall(SYS_rt_tgsigqueueinfo, pid, thread->stack.tid, info.si_signo, &info) != 0)
        thread->declined = true;
}

bool pause_hold_if_safe(struct thread *thread)
{
    return thread->state == THREAD_HELD || thread_change_state(thread, THREAD_SAFE, THREAD_HELD);
}

static void ask_to_stop(pid_t pid, struct thread *thread, bool *has_checked_signal)
{
    while (!pause_hold_if_safe(thread)) {
        if (!*has_checked_signal && !pause_signal_is_ours()) {
            complain_of_signal();
            os_abort();
        }
        *has_checked_signal = true;
        threads.awaited++;
        if (thread_change_state(thread, THREAD_RUNNING, THREAD_ASKED)) {
            send_signal(pid, thread);
            return;
        }
        threads.awaited--;
    }
}

static void wait_for_threads(pid_t pid)
{
    uint64_t before_ns = heap.clock_ns, waited_ns = 0;
    bool complained = false;

    for (uint32_t awaited; (awaited = threads.awaited) != 0;) {
        os_wait(&threads.awaited, awaited, RESEND_NS);
        /* A long gap means that the whole process was suspended, as by Ctrl-Z or a debugger. */
        uint64_t now_ns = os_now_ns();
        waited_ns += min_size(now_ns - before_ns, NS_PER_SECOND / 10);
        before_ns = now_ns;
        bool overdue = !complained && waited_ns > PATIENCE_NS;
        FOR_EACH_THREAD (thread) {
            if (thread->state != THREAD_ASKED)
                continue;
            if (thread->declined)
                send_signal(pid, thread);
            if (overdue)
                os_complain("thread %d has not stopped for a collection after 10 seconds; does it "
                            "block signal %d?",
                            thread->stack.tid, config.suspend_signal);
        }
        complained |= overdue;
    }
}

static bool has_other_threads(void)
{
    return threads.count > (thread_self.attachments > 0);
}

static void stop_others(void)
{
    threads.last_to_stop = 0;
    if (!has_other_threads())
        return;
    pid_t pid = getpid();
    bool has_checked_signal = false;
    FOR_EACH_THREAD (thread)
        if (thread != &thread_self)
            ask_to_stop(pid, thread, &has_checked_signal);
    wait_for_threads(pid);
}

static void restart_others(void)
{
    if (!has_other_threads())
        return;
    FOR_EACH_THREAD (thread)
        if (thread != &thread_self)
            thread->state = THREAD_SAFE;
    threads.restarts++;
    os_wake_all(&threads.restarts);
}

static void retire_contexts(void)
{
    pause_usage = (struct pause_usage){ 0 };
    FOR_EACH_THREAD (thread) {
        ASSERT(thread == &thread_self || (thread->state == THREAD_HELD && !thread->critical));
        pause_usage.allocating_threads += thread->context.claimed_bytes > 0;
        pause_usage.unused_context_bytes += context_retire(&thread->context);
        thread->context.claimed_bytes = 0;
    }
}

static bool has_interrupted_thread(void)
{
    FOR_EACH_THREAD (thread)
        if (thread->interrupted && !thread->holds_nothing)
            return true;
    return false;
}

struct pause_work {
    enum suspend_reason reason;
    void (*work)(void *);
    void *argument;
};

static void run(void *data)
{
    const struct pause_work *pause = data;

    heap.clock_ns = os_now_ns();
    STAP_PROBE1(gcscope, pause__begin, (int)pause->reason);
    TRACE(SuspendBegin, pause->reason);
    stop_others();
    TRACE(SuspendEnd, threads.count, threads.last_to_stop);

    retire_contexts();
    roots_trust = !has_interrupted_thread()           ? ROOTS_SETTLED
                  : pause->reason == SUSPEND_SNAPSHOT ? ROOTS_CHECKED
                                                      : ROOTS_PINNED;
    /* A snapshot's clone ends inside the work, and Valgrind would warn of that. */
    if (pause->reason == SUSPEND_SNAPSHOT) {
        pause->work(pause->argument);
    } else {
        MEMCHECK_LOOKS_AWAY();
        pause->work(pause->argument);
    }

    /* Restarted threads may take this one's processor, and that time is theirs. */
    TRACE(RestartEnd, pause->reason);
    STAP_PROBE1(gcscope, pause__end, (int)pause->reason);
    uint64_t pause_ns = os_now_ns() - heap.clock_ns;
    restart_others();

    if (pause->reason == SUSPEND_SNAPSHOT) {
        pause_totals.snapshot_ns += pause_ns;
    } else {
        pause_totals.gc_ns += pause_ns;
        pause_totals.longest_gc_ns = max_size(pause_totals.longest_gc_ns, pause_ns);
    }
}

void pause_run(enum suspend_reason reason, void (*work)(void *), void *argument)
{
    sigset_t deferred, before;

    ASSERT(thread_self.uses_lock && threads.awaited == 0);
    if (gcs_storing_v2 && reason != SUSPEND_SNAPSHOT)
        FATAL("a thread allocated or collected between gcs_begin_change and gcs_end_change");
    /* The program's handler might exit, jump away, or wait for a thread that is stopped. */
    os_signals_but_faults(&deferred);
    pthread_sigmask(SIG_BLOCK, &deferred, &before);
    thread_publish_stack(run, &(struct pause_work){ reason, work, argument });
    working_memory_replenish();
    /* The work leaves addresses in both, where a later scan of this thread would find them. */
    thread_scrub_stack(COLLECTION_STACK_BYTES);
    cpu_clear_scratch_registers();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
