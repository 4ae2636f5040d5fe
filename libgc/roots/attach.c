#include "libgc/roots/attach.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "libgc/heap/config.h"
#include "libgc/observe/trace.h"
#include "libgc/roots/roots.h"
#include "libgc/roots/stacks.h"

/* The C library runs the keys' destructors in the order of their numbers. */
enum { KEYS_BEFORE_OURS = 255 };

extern void *__libc_stack_end;

/* Its value counts the rounds of destructors, from 1. */
static pthread_key_t exit_key;

/* The process's first thread, whose stack and thread-locals are never freed. */
static const struct thread *initial_thread;

static void remove_thread(struct thread *thread)
{
    context_free(&thread->context);
    store_log_free(&thread->log);
    *(thread->previous ? &thread->previous->next : &threads.first) = thread->next;
    if (thread->next)
        thread->next->previous = thread->previous;
    threads.count--;
}

static void detach(void)
{
    heap_lock();
    ASSERT(thread_self.state == THREAD_RUNNING || thread_self.state == THREAD_SAFE);
    remove_thread(&thread_self);
    thread_self.attachments = 0;
    size_t count = threads.count;
    heap_unlock();
    TRACE(ThreadDetach, count, thread_self.context.allocated_bytes);
}

/* glibc answers NULL for a number that is no key. */
static bool has_destructors_left(void)
{
    for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; key++)
        if (pthread_getspecific(key))
            return true;
    return false;
}

/* The program's own destructors may use the heap, so this waits until they have all run. */
static void on_thread_exit(void *value)
{
    uintptr_t round = (uintptr_t)value;
    struct gcs_stack *stack = &thread_self.stack;

    if (round < PTHREAD_DESTRUCTOR_ITERATIONS && has_destructors_left()) {
        pthread_setspecific(exit_key, (void *)(round + 1));
        return;
    }
    heap_lock();
    stack_follow_growth(stack);
    (stack->grows ? roots_orphan_within : roots_remove_within)(&stack->range);
    heap_unlock();
    if (!stack->grows)
        roots_remove_own_thread_locals();
    if (thread_self.attachments)
        detach();
    trace_at_thread_exit();
}

bool attach_init(void)
{
    pthread_key_t earlier[KEYS_BEFORE_OURS];
    size_t count = 0;

    while (count < KEYS_BEFORE_OURS && pthread_key_create(&earlier[count], NULL) == 0)
        count++;
    bool made = pthread_key_create(&exit_key, on_thread_exit) == 0;
    while (count > 0)
        pthread_key_delete(earlier[--count]);
    return made || pthread_key_create(&exit_key, on_thread_exit) == 0;
}

/* The child may still use what lies on the other threads' stacks, until the C library hands those
 * to new threads or unmaps them. It does not say when. */
void attach_keep_only_self(void)
{
    roots_orphan_unless_added_by(&thread_self, initial_thread);
    FOR_EACH_THREAD (thread) {
        if (thread == &thread_self)
            continue;
        if (thread != initial_thread)
            roots_orphan_within(&thread->stack.range);
        if (!thread->holds_nothing)
            stacks_add_orphan(&thread->stack);
        remove_thread(thread);
    }
    thread_self.stack.tid = gettid();
}

static bool find_own_stack(struct gcs_stack *stack)
{
    pthread_attr_t attributes;
    void *low;
    size_t bytes;

    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return false;
    pthread_attr_getstack(&attributes, &low, &bytes);
    pthread_attr_destroy(&attributes);
    stack->range = (struct range){ .low = (uintptr_t)low, .high = (uintptr_t)low + bytes };

    /* For the first thread the C library only guesses, from a limit that can change. With no limit,
     * its guess takes in all the memory that malloc will ever add. */
    stack->grows = range_has(&stack->range, (uintptr_t)__libc_stack_end);
    if (stack->grows)
        stack->range.low = (uintptr_t)__libc_stack_end & ~(os_page_bytes() - 1);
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
                               .grows = self->stack.grows,
                               .tid = self->stack.tid ? self->stack.tid : gettid() };
    *self = (struct thread){ .stack = known };

    if (!known.range.high && !find_own_stack(&self->stack)) {
        os_complain("cannot find the thread's stack; is /proc mounted?");
        return -1;
    }
    if ((!pthread_getspecific(exit_key) && pthread_setspecific(exit_key, (void *)1) != 0) ||
        !context_init(&self->context)) {
        os_complain("cannot attach a thread: out of memory");
        return -1;
    }
    sigemptyset(&suspend);
    sigaddset(&suspend, config.suspend_signal);
    pthread_sigmask(SIG_UNBLOCK, &suspend, NULL);

    heap_lock();
    if (self->stack.grows)
        initial_thread = self;
    stacks_remove_orphans_within(&self->stack.range);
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
        detach();
    else if (thread_self.attachments > 1)
        thread_self.attachments--;
}
