#include "libgc/collect/background.h"

#include <pthread.h>

#include "libgc/collect/phases.h"
#include "libgc/collect/sweep.h"
#include "libgc/collect/verify.h"
#include "libgc/collect/workers.h"
#include "libgc/heap/cards.h"
#include "libgc/heap/config.h"
#include "libgc/heap/traced.h"
#include "libgc/heap/walk.h"
#include "libgc/observe/trace.h"
#include "libgc/os/starter.h"
#include "libgc/roots/store_log.h"

enum { STEP_OBJECTS = 1024, STEPS_BETWEEN_LOGS = 4, UNCLAIMED_NS = 20000000 };

/* Its holder owns `collection`. */
static pthread_mutex_t marker_lock = PTHREAD_MUTEX_INITIALIZER;
static struct running_collection collection;
static bool has_work;

static _Atomic bool wanted_elsewhere, ready;
static _Atomic uint32_t wakeups;
static void (*finish_unclaimed)(void);

/* GCS_STORE reports an object's address. The other barriers report any word of what may be one. */
static uintptr_t object_for_entry(uintptr_t address)
{
    bool is_exact = !forms_in_use.has_guessed && !(forms_in_use.forms & FORM_INTERIOR);
    return is_exact ? address : heap_find_unmoving(address);
}

/* Returns whether there is anything left to mark. */
static bool take_unmarked(void)
{
    static struct words objects;

    store_logs_take_unmarked(&objects);
    size_t missed = 0;
    for (size_t i = 0; i < objects.count; i++) {
        objects.items[missed] = objects.items[i];
        missed += marker_could_miss(objects.items[i]);
    }
    for (size_t i = 0; i < missed; i++)
        traversal_pin(&collection.traversal, object_for_entry(objects.items[i]));
    words_clear(&objects);
    return collection.traversal.stack.count > 0;
}

static void mark_while_allowed(void)
{
    collection.phase_start_ns = os_now_ns();
    workers_share_processors = true;
    for (size_t steps = 1; has_work && !wanted_elsewhere; steps++) {
        has_work = traversal_step(&collection.traversal, STEP_OBJECTS);
        if (!has_work || steps % STEPS_BETWEEN_LOGS == 0)
            has_work = take_unmarked();
    }
    collection_end_phase(&collection, PHASE_BACKGROUND_MARK);
    workers_share_processors = false;
    ready = !has_work;
}

static void *run_marker(void *unused)
{
    (void)unused;
    for (;;) {
        uint32_t seen = wakeups;
        pthread_mutex_lock(&marker_lock);
        if (has_work)
            mark_while_allowed();
        while (!wanted_elsewhere && sweep_clear_some_stale_marks())
            ;
        pthread_mutex_unlock(&marker_lock);
        if (ready)
            os_wait(&wakeups, seen, UNCLAIMED_NS);
        if (ready)
            finish_unclaimed();
        os_wait(&wakeups, seen, 0);
    }
    return NULL;
}

void background_hold(void)
{
    wanted_elsewhere = true;
    pthread_mutex_lock(&marker_lock);
    wanted_elsewhere = false;
}

void background_release(bool in_child)
{
    if (in_child) {
        has_work = false;
        ready = heap.marking;
    }
    bool wakes = has_work || sweep_has_stale_marks();
    pthread_mutex_unlock(&marker_lock);
    if (wakes) {
        wakeups++;
        os_wake_all(&wakeups);
    }
}

static struct crew marker = { .name = TRACE_THREAD_PREFIX "marker", .run = run_marker };

bool background_prepare(void (*on_unclaimed)(void))
{
    finish_unclaimed = on_unclaimed;
    starter_order(&marker, 1);
    return marker.count > 0;
}

/* A plain store that a stopped thread is about to make logs nothing, so what it will overwrite is
 * marked now. */
static void mark_what_may_be_overwritten(void)
{
    for (size_t i = 0; i < collection.store_targets.count; i++) {
        uintptr_t slot = collection.store_targets.items[i];
        uintptr_t word = heap_find_object(slot) ? *(const uintptr_t *)slot : 0;
        if (word && heap_find_object(word) == word)
            traversal_pin(&collection.traversal, word);
    }
    collection_end_phase(&collection, PHASE_STACKS);
}

void background_begin(struct request request)
{
    background_hold();
    while (sweep_clear_some_stale_marks())
        ;
    ASSERT(!heap.marking && heap.line_bytes[GEN0] + heap.line_bytes[GEN1] == 0);
    ASSERT(cards_whole_count() == 0);
    collection_begin(&collection, request, KIND_BACKGROUND);
    traced_begin_marking();
    traversal_reset(&collection.traversal, heap.background, LINE_GEN2, LINE_GEN2);
    phase_find_pins(&collection);
    phase_trace_roots(&collection, false);
    mark_what_may_be_overwritten();
    heap.marking = has_work = true;

    background_release(false);
}

bool background_is_ready(void)
{
    return ready;
}

bool background_was_induced(void)
{
    return collection.request.reason == REASON_INDUCED_NOT_FORCED;
}

/* What the threads' logs still held can lead to much. Returns whether the marking is complete. */
static bool remark(uint64_t deadline_ns)
{
    phase_empty_logs(GEN0, NULL);
    take_unmarked();
    workers_drain_until(&collection.traversal, deadline_ns);
    if (collection.traversal.stack.count > 0)
        return false;
    collection.handles = handles_select(GEN2);
    return true;
}

void background_finish(uint64_t most_ns)
{
    background_hold();
    collection.phase_start_ns = os_now_ns();
    if (config.verify)
        verify_before(&collection);
    has_work = !remark(most_ns && marker.count > 0 ? os_now_ns() + most_ns : 0);
    collection_end_phase(&collection, PHASE_REMARK);
    if (!has_work)
        phase_finish(&collection);
    ready = false;
    background_release(false);
}
