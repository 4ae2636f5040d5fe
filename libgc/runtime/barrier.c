/* Stores into objects outside gen0. Each is one critical section, so that no pause comes between a
 * store and its log entry. The entry comes first, for the sake of a fork on another thread. */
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

struct copy {
    struct thread *self;
    ptrdiff_t source_distance;
};

static inline void log_copied_slot(uintptr_t *slot, void *context)
{
    const struct copy *copy = context;
    log_store(copy->self, slot, *(const uintptr_t *)((char *)slot + copy->source_distance));
}

/* Word by word: other threads, and the marker, must never see half a reference. */
static void copy_words(uintptr_t *to, const uintptr_t *from, size_t count)
{
    if ((uintptr_t)to - (uintptr_t)from >= count * WORD_BYTES)
        for (size_t i = 0; i < count; i++)
            __atomic_store_n(&to[i], from[i], __ATOMIC_RELAXED);
    else
        for (size_t i = count; i-- > 0;)
            __atomic_store_n(&to[i], from[i], __ATOMIC_RELAXED);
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
        uintptr_t target = (uintptr_t)to + offset, source = (uintptr_t)from + offset;

        critical_enter(self);
        if (heap_covers(target) && state_at(target) != LINE_GEN0)
            visit_elements(target, element, elements, log_copied_slot,
                           &(struct copy){ self, source - target });
        copy_words((uintptr_t *)target, (const uintptr_t *)source, elements * size / WORD_BYTES);
        critical_leave(self);
        gcs_keep_alive(to);
        gcs_keep_alive(from);
    }
}

void gcs_copy_refs(void **to, void *const *from, size_t count)
{
    gcs_copy(to, from, types[GCS_TYPE_REFS_]->tail, count);
}
