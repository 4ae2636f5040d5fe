#include "libgc/runtime/fork.h"

#include <stdlib.h>
#include <unistd.h>

#include "libgc/collect/background.h"
#include "libgc/collect/finalization.h"
#include "libgc/collect/lifetimes.h"
#include "libgc/collect/verify.h"
#include "libgc/collect/workers.h"
#include "libgc/heap/config.h"
#include "libgc/observe/last_thread.h"
#include "libgc/observe/trace.h"
#include "libgc/os/cpu.h"
#include "libgc/os/globals.h"
#include "libgc/os/starter.h"
#include "libgc/roots/attach.h"
#include "libgc/roots/pause.h"

/* A handler that was registered even earlier, as in a program that loads us with dlopen, runs while
 * we hold the locks. If it waits for one lock for PATIENCE_NS, it is taken to be waiting for a
 * thread that needs ours. They are then let go for a turn, again and again until it gets through.
 *
 * They must not be let go while the fork is gathering malloc's locks. A thread could take one of
 * ours and then wait for malloc, and we would never get it back. */
#define PATIENCE_NS (NS_PER_SECOND / 2)
#define TURN_NS (NS_PER_SECOND / 1000)

pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;

static __thread volatile bool holds_locks;
static __thread int timer; /* the kernel's number for it, or -1 */
/* The lock that the thread was last seen to wait for in this fork, or 0, and since when. */
static __thread uintptr_t awaited;
static __thread uint64_t awaited_since_ns;
/* The locks that have outlasted our patience, by a hash. Later forks yield for them at once. */
static _Atomic uintptr_t contested[61];
static _Atomic bool has_had_to_yield;
/* Signal handlers that have forked while their thread was inside the library, and not returned. */
static __thread unsigned unprepared_forks;

static void lock_all(void *unused)
{
    (void)unused;
    globals_before_fork();
    pthread_mutex_lock(&start_lock);
    types_lock();
    heap_lock();
    background_hold();
    store_logs_lock();
    lifetimes_lock();
    trace_before_fork();
}

static void unlock_collector(bool in_child)
{
    lifetimes_unlock();
    store_logs_unlock();
    background_release(in_child);
    if (in_child) {
        attach_keep_only_self();
        os_started_threads = thread_self.is_finalizer;
        starter_forget();
        verify_note_fork();
        workers_forget();
        finalization_forget_thread();
    }
    heap_unlock();
    types_unlock();
    pthread_mutex_unlock(&start_lock);
    globals_after_fork(in_child);
}

static void unlock_in_parent(void)
{
    trace_after_fork_in_parent();
    unlock_collector(false);
}

static void set_timer(void)
{
    uint64_t ns = has_had_to_yield ? TURN_NS : PATIENCE_NS / 10;

    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){ .it_value.tv_nsec = (long)ns },
            NULL);
}

static void start_timer(void)
{
    struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
                              .sigev_signo = config.suspend_signal,
                              ._sigev_un._tid = gettid() };

    timer = -1;
    awaited = 0;
    if (heap.base && pause_signal_is_ours() &&
        syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0)
        set_timer();
}

static void wait_a_turn_and_lock(void *unused)
{
    _Atomic uint32_t never_woken = 0;

    os_wait(&never_woken, 0, TURN_NS);
    lock_all(unused);
}

/* malloc_trim can hold an arena for longer than our patience. In glibc, each arena but the first
 * begins with its lock, and follows a header that starts a page and points to it. */
static READS_ANY_MEMORY bool is_malloc_arena(uintptr_t lock)
{
    uintptr_t offset = lock % os_page_bytes();

    return offset <= 64 && *(const uintptr_t *)(lock - offset) == lock;
}

static bool should_yield_for(uintptr_t lock)
{
    _Atomic uintptr_t *known = &contested[lock % (sizeof contested / sizeof *contested)];

    if (lock != awaited) {
        awaited = lock;
        awaited_since_ns = os_now_ns();
    }
    if (lock && os_now_ns() - awaited_since_ns >= PATIENCE_NS && !is_malloc_arena(lock))
        *known = lock;
    return lock && *known == lock;
}

/* The thread is inside fork, but not at its system call, and has the locks again before it goes on.
 */
void fork_on_timer(const ucontext_t *context)
{
    if (!holds_locks)
        return;
    if (should_yield_for(cpu_awaited_futex(context))) {
        has_had_to_yield = true;
        unlock_in_parent();
        pause_step_aside(context, wait_a_turn_and_lock);
    }
    set_timer();
}

/* A crash handler may fork, to run a debugger. Its child cannot use the heap. */
static void before_fork(void)
{
    if (thread_is_inside_library()) {
        unprepared_forks++;
        return;
    }
    pause_allow_signal_stack(lock_all);
    holds_locks = true;
    start_timer();
}

static bool finish_fork(void)
{
    if (unprepared_forks) {
        unprepared_forks--;
        return false;
    }
    holds_locks = false;
    return true;
}

static void after_fork_in_parent(void)
{
    if (!finish_fork())
        return;
    if (timer >= 0)
        syscall(SYS_timer_delete, timer);
    unlock_in_parent();
}

static void after_fork_in_child(void)
{
    if (!finish_fork())
        return;
    unlock_collector(true);
    trace_after_fork_in_child();
    if (heap.base)
        last_thread_watch_after_self(gcs_thread_attach);
}

__attribute__((constructor(101))) static void register_handlers(void)
{
    /* We call malloc while we hold locks, so an allocator's handlers have to be earlier still.
     * Allocators register theirs on first use. */
    void *volatile first_use = malloc(1);

    free(first_use);
    if (pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) != 0)
        FATAL("cannot register the collector's fork handlers");
}
