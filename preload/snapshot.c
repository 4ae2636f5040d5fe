/* Once Boehm has threads, any thread can take its lock and stop the others. Before that there is
 * no lock, so the program's one thread has to make the clone itself, while it is outside Boehm: at
 * its next allocation or, if none comes, in a signal's handler. */
#include "preload/snapshot.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "libgc/events/boehm.h"
#include "libgc/observe/clone.h"
#include "libgc/observe/stack.h"
#include "libgc/observe/trace.h"
#include "libgc/os/blocked_call.h"
#include "libgc/os/cpu.h"
#include "libgc/os/globals.h"
#include "libgc/os/locks.h"
#include "preload/collections.h"
#include "preload/marking.h"
#include "preload/process.h"
#include "preload/sampler.h"

enum { ATTEMPTS = 3, SIGNAL_EVERY_MS = 20, PATIENCE_MS = 30000 };

struct clone_request {
    int fd;
    struct snapshot_header header;
    _Atomic pid_t clone; /* 0 until it is made, and then negative if that failed */
};

_Atomic bool snapshot_is_requested;

static struct clone_request job; /* one at a time, by the lock of the control module */
static _Atomic bool has_threads;
static bool forks_unhandled;     /* the program has told Boehm to take no notice of forks */
static bool has_lost_threads;    /* Boehm would try to stop the threads of the parent process */
static _Atomic bool is_offering; /* the first thread may be waiting for the snapshot to end */
static pthread_t first_thread;
static uint64_t *first_countdown;
static struct sigaction boehm_action;

bool snapshot_boehm_has_threads(void)
{
    return has_threads;
}

void snapshot_after_fork(void)
{
    first_thread = pthread_self();
    first_countdown = &sampler_countdown;
    snapshot_is_requested = is_offering = false;
    has_lost_threads = has_threads && forks_unhandled;
}

void snapshot_prepare(void)
{
    snapshot_after_fork();
    marking_prepare();
}

/* The thread's roots end at `stack_top`, which lies below its saved registers. */
static NOINLINE void make_clone(const void *stack_top)
{
    struct timespec now;
    sigset_t blocked;

    DEFER_CANCELLATION();
    /* An incremental Boehm finds changed pages by their faults, and a timer ends a stuck clone. */
    os_signals_but_faults(&blocked);
    sigdelset(&blocked, SIGALRM);

    boehm.stop_world_external();
    TRACE(SuspendBegin, SUSPEND_SNAPSHOT);
    clock_gettime(CLOCK_REALTIME, &now);
    job.header.unix_ns = now.tv_sec * NS_PER_SECOND + now.tv_nsec;
    job.header.monotonic_ns = os_now_ns();
    job.header.collections = collections_latest();
    pid_t tid = gettid(), clone = clone_start(job.fd, &blocked);
    if (clone == 0)
        marking_run(job.fd, &job.header, tid, stack_top);
    TRACE(RestartEnd, SUSPEND_SNAPSHOT);
    boehm.start_world_external();
    job.clone = clone;
}

static NOINLINE void make_clone_below_here(void)
{
    make_clone(__builtin_frame_address(0));
    __asm__ volatile("");
}

static NOINLINE void make_clone_with_registers(void)
{
    int saved_errno = errno;

    __builtin_unwind_init();
    make_clone_below_here();
    errno = saved_errno;
}

static bool take_request(void)
{
    return snapshot_is_requested && pthread_equal(pthread_self(), first_thread) &&
           atomic_exchange(&snapshot_is_requested, false);
}

void snapshot_serve_request(void)
{
    if (take_request())
        make_clone_with_registers();
}

/* Boehm may be in a call of the C library even so, but only to clear or map memory. */
static void serve_if_outside_boehm(const ucontext_t *context)
{
    if (!is_inner_call(cpu_interrupted_address(context)) && !has_threads && locks_held == 0 &&
        !sampler_is_busy && !collections_is_running_here())
        snapshot_serve_request();
}

static void on_suspend_signal(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;

    if (info->si_code == SI_QUEUE && info->si_value.sival_ptr == &job)
        blocked_call_finish_after(serve_if_outside_boehm, context, number);
    else if (boehm_action.sa_flags & SA_SIGINFO)
        boehm_action.sa_sigaction(number, info, context);
    else if (boehm_action.sa_handler != SIG_DFL && boehm_action.sa_handler != SIG_IGN)
        boehm_action.sa_handler(number);
    errno = saved_errno;
}

/* It is the signal with which Boehm stops threads, so the program has no use for it. Our handler
 * stays for good, because a signal that the thread has blocked may come at any later time. */
static void signal_first_thread(void)
{
    struct sigaction action = { .sa_sigaction = on_suspend_signal,
                                .sa_flags = SA_SIGINFO | SA_RESTART };
    struct sigaction present;
    int number = boehm.get_suspend_signal();

    sigfillset(&action.sa_mask);
    if (sigaction(number, NULL, &present) == 0 && present.sa_sigaction != on_suspend_signal) {
        boehm_action = present;
        sigaction(number, &action, NULL);
    }
    pthread_sigqueue(first_thread, number, (union sigval){ .sival_ptr = &job });
}

void snapshot_offer(void (*offer)(void))
{
    is_offering = true;
    offer();
    is_offering = false;
}

/* Why the first thread should be waited for no longer, or 0. */
static int reason_to_give_up(int waited_ms)
{
    return has_threads               ? ECANCELED
           : is_offering             ? ESRCH /* it is about to take a snapshot of its own */
           : waited_ms > PATIENCE_MS ? BOEHM_NO_SAFE_POINT
                                     : 0;
}

/* Returns 0 once the thread has tried to make the clone. */
static int ask_first_thread(void)
{
    snapshot_is_requested = true;
    for (int waited_ms = 1; !job.clone; waited_ms++) {
        int reason = reason_to_give_up(waited_ms);
        if (reason && atomic_exchange(&snapshot_is_requested, false))
            return reason;
        if (snapshot_is_requested)
            sampler_interrupt(first_countdown);
        if (snapshot_is_requested && waited_ms % SIGNAL_EVERY_MS == 0)
            signal_first_thread();
        poll(NULL, 0, 1);
    }
    return 0;
}

static int attempt(void)
{
    int error = 0;

    job.clone = 0;
    if (has_threads || pthread_equal(pthread_self(), first_thread))
        make_clone_with_registers();
    else
        error = ask_first_thread();
    return error ? error : job.clone < 0 ? BOEHM_NO_ROOM : clone_wait(job.clone);
}

int snapshot_take(int fd, enum snapshot_cause cause, bool with_values)
{
    int error = ECANCELED;

    (void)with_values;
    if (boehm.missing || !boehm.is_init_called())
        return BOEHM_NOT_OBSERVED;
    if (has_lost_threads)
        return BOEHM_LOST_THREADS;
    if (!clone_has_room())
        return BOEHM_NO_ROOM;
    /* The recorder names roots by the modules that they lie in. */
    if (globals_loader_is_usable()) {
        globals_enter_loader();
        stack_modules_refresh();
        globals_leave_loader();
    }
    job.fd = fd;
    job.header = (struct snapshot_header){ .pid = getpid(), .cause = cause };

    /* A clone dies if a thread was stopped with a lock that its collection needs. */
    for (int i = 0; i < ATTEMPTS && error == ECANCELED; i++)
        error = lseek(fd, 0, SEEK_SET) == 0 && ftruncate(fd, 0) == 0 ? attempt() : errno;
    return error;
}

/* ---- Wrappers ---- */

WRAPPER void GC_allow_register_threads(void)
{
    process_ensure_started();
    boehm.allow_register_threads();
    has_threads = true;
}

WRAPPER void GC_set_handle_fork(int handles)
{
    process_ensure_started();
    if (!boehm.missing && !boehm.is_init_called())
        forks_unhandled = handles == 0;
    boehm.set_handle_fork(handles);
}

WRAPPER int GC_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                              void *(*run)(void *), void *argument)
{
    process_ensure_started();
    sampler_is_busy = true; /* no signal may clone the process while it gains a thread */
    int error = boehm.pthread_create(thread, attributes, run, argument);
    has_threads |= error == 0;
    sampler_is_busy = false;
    return error;
}
