#include "libgc/roots/thread.h"

#include <errno.h>
#include <pthread.h>

#include "libgc/os/cpu.h"
#include "libgc/os/locks.h"
#include "libgc/os/pages.h"

enum { LOCK_SPINS = 40 };

__thread struct thread thread_self;
struct threads threads;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    int cancel_state, saved_errno;
} holder;

__attribute__((weak, visibility("default"))) void *__asan_get_current_fake_stack(void);

struct closure {
    void (*call)(void *);
    void *argument;
};

void stack_follow_growth(struct gcs_stack *stack)
{
    if (stack->grows)
        stack->range.low = pages_extend_down(stack->range.low);
}

/* Its frame lies below the one that holds the registers. */
static NOINLINE READS_ANY_MEMORY void call_from_new_frame(void (*call)(void *), void *argument)
{
    thread_self.sp = (uintptr_t)__builtin_frame_address(0);
    thread_self.fake_stack = __asan_get_current_fake_stack ? __asan_get_current_fake_stack() : NULL;
    call(argument);
    __asm__ __volatile__(""); /* not a tail call */
}

NOINLINE READS_ANY_MEMORY void thread_publish_stack(void (*call)(void *), void *argument)
{
    __builtin_unwind_init();
    call_from_new_frame(call, argument);
    __asm__ __volatile__("");
}

NOINLINE READS_ANY_MEMORY void thread_scrub_stack(size_t bytes)
{
    char dead[COLLECTION_STACK_BYTES]; /* alloca would leave a gap above its block */
    explicit_bzero(dead + sizeof dead - bytes, bytes);
}

static void wait_while_held(void)
{
    uint32_t restarts = threads.restarts;

    if (thread_self.state == THREAD_HELD)
        os_wait(&threads.restarts, restarts, 0);
}

/* If the thread was asked to stop, it sits that pause out first: the signal may still be on its
 * way, and must not interrupt what the thread does next. */
static void become_safe(void)
{
    while (!thread_change_state(&thread_self, THREAD_RUNNING, THREAD_SAFE)) {
        /* Until the count is down, the heap lock's holder waits for this thread as for a lock. */
        locks_held++;
        bool is_held = thread_change_state(&thread_self, THREAD_ASKED, THREAD_HELD);
        if (is_held) {
            threads.last_to_stop = thread_self.stack.tid;
            if (--threads.awaited == 0)
                os_wake_all(&threads.awaited);
        }
        locks_held--;
        if (is_held) {
            while (thread_self.state == THREAD_HELD)
                wait_while_held();
            return;
        }
    }
}

static void become_running(void *unused)
{
    (void)unused;
    while (!thread_change_state(&thread_self, THREAD_SAFE, THREAD_RUNNING))
        wait_while_held();
}

static void run_safely(void *data)
{
    const struct closure *closure = data;

    ASSERT(!thread_self.critical);
    become_safe();
    pthread_cleanup_push(become_running, NULL);
    if (closure->call)
        closure->call(closure->argument);
    pthread_cleanup_pop(true);
}

void thread_safely(void (*call)(void *), void *argument)
{
    uint32_t state = thread_self.state;

    if (thread_self.attachments && state != THREAD_SAFE && state != THREAD_HELD)
        thread_publish_stack(run_safely, &(struct closure){ call, argument });
    else if (call)
        call(argument);
}

bool thread_is_inside_library(void)
{
    sigset_t deferred, before;

    if (thread_self.uses_lock || thread_self.critical || locks_held)
        return true;
    if (!thread_self.attachments || thread_self.state >= THREAD_SAFE)
        return false;
    /* A pause would move the objects that this walks over. */
    os_signals_but_faults(&deferred);
    pthread_sigmask(SIG_BLOCK, &deferred, &before);
    bool is_allocating = context_is_mid_allocation(&thread_self.context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_allocating;
}

void thread_stop_here(void)
{
    thread_safely(NULL, NULL);
}

static void wait_for_lock(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&lock);
}

static bool try_lock_briefly(void)
{
    for (int spin = 0; spin < LOCK_SPINS && thread_self.state != THREAD_ASKED; spin++) {
        if (pthread_mutex_trylock(&lock) == 0)
            return true;
        cpu_relax();
    }
    return false;
}

void heap_lock_plainly(void)
{
    if (UNLIKELY(thread_self.uses_lock))
        FATAL("the collector was called from inside itself: by a signal handler, after a jump out "
              "of one, or by a fork handler that was registered before the library was loaded");
    ASSERT(!thread_self.critical);
    thread_self.uses_lock = true;
    if (!try_lock_briefly())
        thread_safely(wait_for_lock, NULL);
}

void heap_unlock_plainly(void)
{
    ASSERT(thread_self.uses_lock);
    pthread_mutex_unlock(&lock);
    thread_self.uses_lock = false;
}

void heap_lock(void)
{
    heap_lock_plainly();
    holder.saved_errno = errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &holder.cancel_state);
}

void heap_unlock(void)
{
    int cancel_state = holder.cancel_state, saved_errno = holder.saved_errno;

    heap_unlock_plainly();
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

struct blocking_call {
    void *(*call)(void *);
    void *argument, *result;
};

static void make_blocking_call(void *data)
{
    struct blocking_call *blocking = data;
    blocking->result = blocking->call(blocking->argument);
}

void *gcs_blocking(void *(*call)(void *), void *argument)
{
    struct blocking_call blocking = { call, argument, NULL };
    thread_safely(make_blocking_call, &blocking);
    return blocking.result;
}
