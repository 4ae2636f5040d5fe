/* Stores into objects outside gen0. Each is one critical section, so that no pause comes between a
 * store and its log entry. The entry comes first, for the sake of a fork on another thread. */
#include "libgc/heap/cards.h"
#include "libgc/heap/hot_cards.h"
#include "libgc/roots/thread.h"

/* Between chances to stop. */
enum { COPY_STEP_BYTES = 16 * 1024 };

/* The marker needs to hear only of stores to the objects that it began with. */
static inline bool marker_watches(uintptr_t slot)
{
    return heap.marking && state_at(slot) == LINE_GEN2;
}

static ALWAYS_INLINE void log_store(struct thread *self, const uintptr_t *slot, uintptr_t value)
{
    if (UNLIKELY(marker_watches((uintptr_t)slot)))
        store_log_keep_for_marker(&self->log, __atomic_load_n(slot, __ATOMIC_RELAXED));
    if (heap_holds(value)) {
        enum line_state target = state_at(value);
        if (target < LINE_GEN2 && target < state_at((uintptr_t)slot))
            store_log_add(&self->log, (uintptr_t)slot + target);
    }
}

/* Threads may race, which only makes the count inexact. */
static ALWAYS_INLINE void count_call(uintptr_t slot)
{
    uint8_t *count = &heap.barrier_calls[line_of(slot)];
    uint8_t left = __atomic_load_n(count, __ATOMIC_RELAXED);

    if (LIKELY(left > 1))
        __atomic_store_n(count, left - 1, __ATOMIC_RELAXED);
    else if (left == 1 && !marker_watches(slot))
        hot_cards_add(line_of(slot));
}

void gcs_store_v1(uintptr_t slot, uintptr_t value)
{
    if (UNLIKELY(!heap_covers(slot))) {
        *(uintptr_t *)slot = value;
        return;
    }
    struct thread *self = thread_attached("stored a reference");

    critical_enter(self);
    log_store(self, (const uintptr_t *)slot, value);
    count_call(slot);
    __atomic_store_n((uintptr_t *)slot, value, __ATOMIC_RELAXED);
    critical_leave(self);
}

int gcs_compare_and_swap(void *slot_address, void *expected, void *desired)
{
    struct thread *self = thread_attached("stored a reference");

    critical_enter(self);
    if (heap_covers((uintptr_t)slot_address)) {
        store_log_keep_for_marker(&self->log, (uintptr_t)expected);
        log_store(self, slot_address, (uintptr_t)desired);
    }
    bool swapped = __atomic_compare_exchange_n((void **)slot_address, &expected, desired, false,
                                               __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    critical_leave(self);
    return swapped;
}

static inline void keep_overwritten(uintptr_t *slot, void *log)
{
    store_log_keep_for_marker(log, __atomic_load_n(slot, __ATOMIC_RELAXED));
}

/* Whole words at a time: other threads, and the marker, must never see half a reference. */
static ALWAYS_INLINE void copy_words(uintptr_t to, uintptr_t from, size_t bytes)
{
    typedef uintptr_t pair __attribute__((vector_size(16), aligned(8)));
    size_t paired = bytes - bytes % sizeof(pair);

    if (to - from >= bytes) {
        for (size_t at = 0; at < paired; at += sizeof(pair))
            *(volatile pair *)(to + at) = *(const pair *)(from + at);
        if (paired < bytes)
            *(uintptr_t *)(to + paired) = *(const uintptr_t *)(from + paired);
    } else {
        if (paired < bytes)
            *(uintptr_t *)(to + paired) = *(const uintptr_t *)(from + paired);
        for (size_t at = paired; at > 0; at -= sizeof(pair))
            *((volatile pair *)(to + at) - 1) = *((const pair *)(from + at) - 1);
    }
}

static NOINLINE void log_copy(struct thread *self, uintptr_t to, const gcs_type *element,
                              size_t count)
{
    bool watched = marker_watches(to);

    if (watched)
        visit_elements(to, element, count, keep_overwritten, &self->log);
    for (size_t line = line_of(to); line <= line_of(to + count * element->layout.size - 1); line++)
        (watched ? cards_mark_whole : hot_cards_add)(line);
}

static ALWAYS_INLINE void copy_step(struct thread *self, uintptr_t to, uintptr_t from,
                                    const gcs_type *element, size_t count)
{
    critical_enter(self);
    if (heap_covers(to) && state_at(to) != LINE_GEN0 && count > 0)
        log_copy(self, to, element, count);
    copy_words(to, from, count * element->layout.size);
    critical_leave(self);
}

void gcs_copy(void *to, const void *from, const gcs_type *element, size_t count)
{
    struct thread *self = thread_attached("copied references");
    size_t size = element->layout.size;

    if (element->field_count == 0) {
        memmove(to, from, count * size);
        return;
    }
    if (size % WORD_BYTES != 0 || element->tail)
        FATAL("gcs_copy: '%s' cannot be an array's element", element->name);
    bool backwards = (uintptr_t)to - (uintptr_t)from < count * size;
    size_t step = max_size(1, COPY_STEP_BYTES / size);

    for (size_t done = 0; done < count; done += step) {
        size_t elements = min_size(step, count - done);
        size_t offset = (backwards ? count - done - elements : done) * size;
        copy_step(self, (uintptr_t)to + offset, (uintptr_t)from + offset, element, elements);
        gcs_keep_alive(to);
        gcs_keep_alive(from);
    }
}

void gcs_copy_refs(void **to, void *const *from, size_t count)
{
    const gcs_type *reference = types[GCS_TYPE_REFS_ - 1];

    if (count <= COPY_STEP_BYTES / WORD_BYTES)
        copy_step(thread_attached("copied references"), (uintptr_t)to, (uintptr_t)from, reference,
                  count);
    else
        gcs_copy(to, from, reference, count);
}
