/* The states of attached threads, and the heap lock.
 *
 * Whoever stops the world holds the heap lock throughout, so its holder is never stopped. Any other
 * thread can be, anywhere outside a critical section. A thread is "safe" while it has published its
 * stack and keeps off the heap, so that a pause need not signal it. */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>
#include <ucontext.h>

#include "libgc/roots/context.h"
#include "libgc/roots/ranges.h"
#include "libgc/roots/store_log.h"

/* A thread's own stack, or a fiber's. */
struct gcs_stack {
    struct range range;
    uintptr_t idle_sp; /* while gcs_switch_stack is away from it, else 0 */
    uintptr_t busy_sp; /* during a scan: where a thread is on it, else 0 */
    void *fake_stack;  /* AddressSanitizer's, for the frames above either */
    bool interrupted;  /* during a scan: by a signal, so perhaps in the middle of a store */
    bool grows;        /* the first thread's: `range` is only what has been seen to be mapped */
    pid_t tid;         /* 0 for a fiber */
};

/* With the heap lock. Extends the range of a stack that grows to all that is mapped now. */
void stack_follow_growth(struct gcs_stack *stack);

/* The stopping thread makes the moves marked (s); the thread itself makes the others.
 *
 *     RUNNING -(s)-> ASKED --> HELD -(s)-> SAFE --> RUNNING --> SAFE -(s)-> HELD */
enum thread_state { THREAD_RUNNING, THREAD_ASKED, THREAD_SAFE, THREAD_HELD };

struct thread {
    volatile bool critical;  /* not to be stopped: it will check when it leaves */
    volatile bool uses_lock; /* it holds the heap lock, or waits for it */
    _Atomic uint32_t state;
    struct store_log log;
    struct context context;
    unsigned attachments;
    bool is_finalizer;
    volatile bool holds_nothing; /* its stack need not be scanned */

    /* Valid while SAFE or HELD. The registers are on the stack, above `sp`. */
    uintptr_t sp;
    void *fake_stack;
    const ucontext_t *interrupted; /* if a signal stopped it */

    _Atomic bool declined; /* the signal came in the middle of an allocation: send another */
    struct gcs_stack stack;
    struct gcs_stack *fiber; /* the one it was last known to be on */
    struct thread *next, *previous;
};

extern __thread struct thread thread_self;

extern struct threads {
    struct thread *first;
    size_t count;
    _Atomic uint32_t awaited;  /* threads in THREAD_ASKED */
    _Atomic uint32_t restarts; /* what held threads sleep on */
    _Atomic pid_t last_to_stop;
} threads;

#define FOR_EACH_THREAD(each) \
    for (struct thread * (each) = threads.first; (each); (each) = (each)->next)

static inline bool thread_change_state(struct thread *thread, uint32_t from, uint32_t to)
{
    return atomic_compare_exchange_strong(&thread->state, &from, to);
}

/* For calls that a signal handler may make, such as exit and fork: whether the handler has
 * interrupted the library or an inline allocation, and so cannot wait for the library's locks. */
bool thread_is_inside_library(void);

/* Calls `call` with the caller's registers and stack pointer published for scanning. */
void thread_publish_stack(void (*call)(void *), void *argument);

/* Calls `call` while the thread counts as stopped. Does not return during a pause. */
void thread_safely(void (*call)(void *), void *argument);

/* How deep the library's calls leave addresses. */
enum { ALLOCATION_STACK_BYTES = 1536, COLLECTION_STACK_BYTES = 6 * 1024 };

/* Dead frames hold addresses, which the unwritten slots of later frames would show to a scan. */
void thread_scrub_stack(size_t bytes);

static ALWAYS_INLINE void thread_scrub_dead_stack(void)
{
    thread_scrub_stack(ALLOCATION_STACK_BYTES);
}

/* Waits out the pause that the thread was asked to stop for. */
void thread_stop_here(void);

/* The holder cannot be cancelled, and gets its errno back. */
void heap_lock(void);
void heap_unlock(void);

/* At half the cost, for a holder that reaches no cancellation point and sets errno only to fail. */
void heap_lock_plainly(void);
void heap_unlock_plainly(void);

/* `action` completes "a thread that is not attached ...". */
static inline struct thread *thread_attached(const char *action)
{
    if (UNLIKELY(!thread_self.attachments))
        FATAL("a thread that is not attached %s: call %s first", action,
              heap.base ? "gcs_thread_attach" : "gcs_init");
    if (UNLIKELY(atomic_load_explicit(&thread_self.state, memory_order_relaxed) >= THREAD_SAFE))
        FATAL("a thread inside gcs_blocking %s", action);
    return &thread_self;
}

/* A critical section is short, and does not take the heap lock. */
static inline void critical_enter(struct thread *self)
{
    ASSERT(!self->critical);
    self->critical = true;
    atomic_signal_fence(memory_order_seq_cst);
}

static inline void critical_leave(struct thread *self)
{
    atomic_signal_fence(memory_order_seq_cst);
    self->critical = false;
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(atomic_load_explicit(&self->state, memory_order_relaxed) == THREAD_ASKED))
        thread_stop_here();
}
