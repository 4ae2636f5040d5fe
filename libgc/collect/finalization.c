#include "libgc/collect/finalization.h"

#include <signal.h>
#include <sys/sdt.h>

#include "libgc/collect/tracked.h"
#include "libgc/observe/trace.h"
#include "libgc/os/starter.h"
#include "libgc/roots/thread.h"

enum { LONG_QUEUE = 100000, STUCK_NS = 100000000 };

static struct tracked registered;

static struct {
    struct words objects;
    size_t head;
    size_t old_end; /* the objects before this are in gen2 */
    uint64_t added, finished, run;
} queue;

static void *run_finalizers(void *unused);
static struct crew runner = { .name = TRACE_THREAD_PREFIX "finalizer", .run = run_finalizers };
static size_t waiters;
static _Atomic uint32_t work_signal, progress_signal;

static uint64_t change_flags(uintptr_t object, uint64_t set, uint64_t clear)
{
    uint64_t header = object_header(object);
    while (!__atomic_compare_exchange_n(header_of(object), &header, (header | set) & ~clear, true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    return header;
}

void finalization_register(uintptr_t object)
{
    heap_lock();
    uint64_t header = change_flags(object, HEADER_FINALIZER_LISTED, HEADER_FINALIZER_SUPPRESSED);
    if (!(header & HEADER_FINALIZER_LISTED))
        tracked_add(&registered, object, 0);
    heap_unlock();
}

static void queue_unless_suppressed(uintptr_t object, uintptr_t data, enum generation was,
                                    void *context)
{
    (void)data, (void)was, (void)context;
    if (object_header(object) & HEADER_FINALIZER_SUPPRESSED)
        *header_of(object) &= ~(uint64_t)HEADER_FINALIZER_LISTED;
    else
        words_push(&queue.objects, object);
}

static void report_queued(const struct running_collection *gc, size_t first)
{
    struct word_map counts = { 0 }, bytes = { 0 };

    for (size_t i = first; i < queue.objects.count; i++) {
        uintptr_t object = queue.objects.items[i], id = object_type(object)->id;
        ++*word_map_add(&counts, id);
        *word_map_add(&bytes, id) += object_footprint(object);
    }
    for (size_t i = 0; i < counts.capacity; i++) {
        struct word_pair type = counts.entries[i];
        if (type.key)
            TRACE(FinalizerQueued, gc->number, type.key, type.value,
                  *word_map_add(&bytes, type.key));
    }
    word_map_free(&counts);
    word_map_free(&bytes);
}

void finalization_queue_dead(struct running_collection *gc)
{
    size_t first = queue.objects.count;

    tracked_update(&registered, &gc->traversal,
                   (struct tracked_callbacks){ .died = queue_unless_suppressed });
    queue.added += queue.objects.count - first;
    if (TRACING(FinalizerQueued))
        report_queued(gc, first);
    for (size_t i = first; i < queue.objects.count; i++)
        traversal_visit(&queue.objects.items[i], &gc->traversal);
}

void finalization_visit_queue(enum generation oldest, slot_visitor *visit, void *context)
{
    queue.old_end = max_size(queue.old_end, queue.head);
    while (queue.old_end < queue.objects.count &&
           reference_age(queue.objects.items[queue.old_end]) == GEN2)
        queue.old_end++;
    for (size_t i = oldest == GEN2 ? queue.head : queue.old_end; i < queue.objects.count; i++)
        visit(&queue.objects.items[i], context);
}

void finalization_visit_registered(slot_visitor *visit, void *context)
{
    tracked_visit(&registered, visit, context);
}

static uintptr_t dequeue(void)
{
    uintptr_t *items = queue.objects.items, object = items[queue.head++];

    if (queue.head > queue.objects.count / 2) {
        queue.objects.count -= queue.head;
        memmove(items, items + queue.head, queue.objects.count * sizeof *items);
        queue.old_end = excess(queue.old_end, queue.head);
        queue.head = 0;
    }
    if (queue.objects.count == 0)
        words_clear(&queue.objects);
    return object;
}

static void notify(_Atomic uint32_t *signal)
{
    ++*signal;
    os_wake_all(signal);
}

/* A finalizer has called pthread_exit, or was cancelled. Another thread takes over the queue. */
static void replace_thread(void *unused)
{
    (void)unused;
    heap_lock();
    os_started_threads--;
    queue.finished++;
    runner.count = 0;
    finalization_resume();
    notify(&progress_signal);
    heap_unlock();
}

/* With the heap lock, which it drops meanwhile. */
static NOINLINE void finalize_next(void)
{
    uintptr_t object = dequeue();
    const struct gcs_type *type = object_type(object);

    if (!(change_flags(object, 0, HEADER_FINALIZER_LISTED) & HEADER_FINALIZER_SUPPRESSED)) {
        heap_unlock();
        uint64_t start_ns = TRACING(FinalizerRun) ? os_now_ns() : 0;
        STAP_PROBE1(gcscope, finalizer__start, type->name);
        pthread_cleanup_push(replace_thread, NULL);
        type->finalizer((void *)object);
        pthread_cleanup_pop(false);
        STAP_PROBE1(gcscope, finalizer__end, type->name);
        if (start_ns)
            TRACE(FinalizerRun, type->id, os_now_ns() - start_ns);
        heap_lock();
        queue.run++;
    }
    queue.finished++;
}

struct wait {
    _Atomic uint32_t *signal;
    uint32_t seen;
    uint64_t timeout_ns;
};

static void sleep_on(void *data)
{
    const struct wait *wait = data;
    os_wait(wait->signal, wait->seen, wait->timeout_ns);
}

/* With the heap lock, which it drops meanwhile. */
static void wait_for(_Atomic uint32_t *signal, uint64_t timeout_ns)
{
    struct wait wait = { signal, *signal, timeout_ns };

    heap_unlock();
    thread_safely(sleep_on, &wait);
    heap_lock();
}

/* Finalizers are the program's code, and its handlers must see their faults. */
static void allow_faults(void)
{
    sigset_t blocked;

    os_signals_but_faults(&blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
}

static void *run_finalizers(void *unused)
{
    (void)unused;
    allow_faults();
    if (gcs_thread_attach() != 0)
        FATAL("cannot attach the finalizer thread");

    heap_lock();
    thread_self.is_finalizer = true;
    for (;;) {
        /* Those who wait, wait for no more than was queued when they came. */
        for (size_t batch = finalization_pending(); batch > 0; batch--)
            finalize_next();
        if (waiters > 0)
            notify(&progress_signal);

        /* Its dead frames must not keep the last object from its long-awaited end. */
        thread_self.holds_nothing = true;
        while (finalization_pending() == 0)
            wait_for(&work_signal, 0);
        thread_self.holds_nothing = false;
    }
    return NULL;
}

void finalization_resume(void)
{
    if (finalization_pending() == 0)
        return;
    starter_order(&runner, 1);
    notify(&work_signal);
}

/* Gives up when a finalizer takes long, since it may be waiting for a lock that the caller holds.
 */
static void wait_while_progressing(uint64_t awaited)
{
    static uint64_t stuck_at = UINT64_MAX;

    waiters++;
    for (uint64_t deadline_ns = 0; runner.count > 0 && !thread_self.is_finalizer &&
                                   queue.finished < awaited && queue.finished != stuck_at;) {
        uint64_t before = queue.finished;
        deadline_ns = deadline_ns ? deadline_ns : os_now_ns() + STUCK_NS;
        wait_for(&progress_signal, STUCK_NS / 10);
        if (queue.finished != before)
            deadline_ns = 0;
        else if (os_now_ns() > deadline_ns)
            stuck_at = before;
    }
    waiters--;
}

bool finalization_catch_up(void)
{
    uint64_t before = queue.finished;

    wait_while_progressing(queue.added);
    return queue.finished != before;
}

void finalization_slow_down(void)
{
    if (UNLIKELY(finalization_pending() > LONG_QUEUE))
        wait_while_progressing(queue.added - LONG_QUEUE);
}

void finalization_forget_thread(void)
{
    runner.count = thread_self.is_finalizer;
    if (thread_self.is_finalizer)
        return;
    waiters = 0;
    queue.finished = queue.added - finalization_pending();
}

size_t finalization_pending(void)
{
    return queue.objects.count - queue.head;
}

uint64_t finalization_run_count(void)
{
    return queue.run;
}

static const struct gcs_type *finalizable_type(const void *object)
{
    const struct gcs_type *type = gcs_type_of(object);
    return type && type->finalizer ? type : NULL;
}

void gcs_suppress_finalizer(void *object)
{
    const struct gcs_type *type = finalizable_type(object);
    if (!type)
        return;
    uint64_t header = change_flags((uintptr_t)object, HEADER_FINALIZER_SUPPRESSED, 0);
    if (header & HEADER_FINALIZER_LISTED && !(header & HEADER_FINALIZER_SUPPRESSED))
        TRACE(FinalizerSuppressed, type->id);
}

void gcs_reregister_finalizer(void *object)
{
    const struct gcs_type *type = finalizable_type(object);
    if (!type)
        return;
    finalization_register((uintptr_t)object);
    TRACE(FinalizerReregistered, type->id);
}

void gcs_wait_for_finalizers(void)
{
    if (thread_self.is_finalizer)
        return;
    heap_lock();
    finalization_resume();
    waiters++;
    /* Nothing signals that a thread which was late has failed to start. */
    for (uint64_t awaited = queue.added; queue.finished < awaited && runner.count > 0;)
        wait_for(&progress_signal, STUCK_NS);
    waiters--;
    heap_unlock();
}
