#include "libgc/roots/thread.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "libgc/heap/config.h"
#include "libgc/observe/trace.h"
#include "libgc/os/cpu.h"

enum { LOCK_SPINS = 40 };

__thread struct thread thread_self;
struct threads threads;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    int cancel_state, saved_errno;
} holder;
static pthread_key_t exit_key;
static void (*on_stack_gone)(const struct range *stack);

__attribute__((weak, visibility("default"))) void *__asan_get_current_fake_stack(void);

struct closure {
    void (*call)(void *);
    void *argument;
};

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
        if (thread_change_state(&thread_self, THREAD_ASKED, THREAD_HELD)) {
            threads.last_to_stop = thread_self.stack.tid;
            if (--threads.awaited == 0)
                os_wake_all(&threads.awaited);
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
    if (!try_lock_briefly())
        thread_safely(wait_for_lock, NULL);
}

void heap_unlock_plainly(void)
{
    pthread_mutex_unlock(&lock);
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

static void remove_thread(struct thread *thread)
{
    context_free(&thread->context);
    store_log_free(&thread->log);
    *(thread->previous ? &thread->previous->next : &threads.first) = thread->next;
    if (thread->next)
        thread->next->previous = thread->previous;
    threads.count--;
}

static void detach(bool is_exiting)
{
    heap_lock();
    if (is_exiting)
        on_stack_gone(&thread_self.stack.range);
    remove_thread(&thread_self);
    thread_self.attachments = 0;
    size_t count = threads.count;
    heap_unlock();
    pthread_setspecific(exit_key, NULL);
    TRACE(ThreadDetach, count, thread_self.context.allocated_bytes);
}

static void detach_at_exit(void *unused)
{
    (void)unused;
    detach(true);
}

bool threads_init(void (*stack_gone)(const struct range *stack))
{
    on_stack_gone = stack_gone;
    return pthread_key_create(&exit_key, detach_at_exit) == 0;
}

void threads_keep_only_self(void)
{
    FOR_EACH_THREAD (thread) {
        if (thread != &thread_self) {
            on_stack_gone(&thread->stack.range);
            remove_thread(thread);
        }
    }
    thread_self.stack.tid = gettid();
}

static bool find_own_stack(struct range *range)
{
    pthread_attr_t attributes;
    void *low;
    size_t bytes;

    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return false;
    pthread_attr_getstack(&attributes, &low, &bytes);
    pthread_attr_destroy(&attributes);
    *range = (struct range){ .low = (uintptr_t)low, .high = (uintptr_t)low + bytes };
    return true;
}

int gcs_thread_attach(void)
{
    struct thread *self = &thread_self;
    sigset_t suspend;

    if (self->attachments) {
        self->attachments++;
        return 0;
    }
    if (!heap.base) {
        os_complain("gcs_thread_attach was called before gcs_init");
        return -1;
    }
    /* A foreign thread may attach for each callback, and these take system calls to find. */
    struct gcs_stack known = { .range = self->stack.range,
                               .tid = self->stack.tid ? self->stack.tid : gettid() };
    *self = (struct thread){ .stack = known };

    if ((!known.range.high && !find_own_stack(&self->stack.range)) ||
        pthread_setspecific(exit_key, self) != 0) {
        os_complain("cannot find the thread's stack; is /proc mounted?");
        return -1;
    }
    if (!context_init(&self->context)) {
        pthread_setspecific(exit_key, NULL);
        os_complain("cannot attach a thread: out of memory");
        return -1;
    }
    sigemptyset(&suspend);
    sigaddset(&suspend, config.suspend_signal);
    pthread_sigmask(SIG_UNBLOCK, &suspend, NULL);

    heap_lock();
    self->attachments = 1;
    self->next = threads.first;
    if (self->next)
        self->next->previous = self;
    threads.first = self;
    size_t count = ++threads.count;
    heap_unlock();
    TRACE(ThreadAttach, count);
    return 0;
}

void gcs_thread_detach(void)
{
    if (thread_self.attachments == 1)
        detach(false);
    else if (thread_self.attachments > 1)
        thread_self.attachments--;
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
