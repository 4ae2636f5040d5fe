/* Stores into objects outside gen0. Each is one critical section, so that no pause comes between a
 * store and its log entry. The entry comes first, for the sake of a fork on another thread. */
#include "libgc/heap/cards.h"
#include "libgc/heap/config.h"
#include "libgc/heap/hot_cards.h"
#include "libgc/heap/stored_slots.h"
#include "libgc/heap/traced.h"
#include "libgc/os/memcheck.h"
#include "libgc/roots/thread.h"

/* The log has room. Nothing here branches on what a table says: that load often misses the cache.
 */
static ALWAYS_INLINE void log_store(struct store_log *log, const uintptr_t *slot, uintptr_t value)
{
    uintptr_t *next = log->next;

    ASSERT(store_log_has_room(log) && thread_self.critical);
    if (heap.marking) {
        uintptr_t overwritten = __atomic_load_n(slot, __ATOMIC_RELAXED);
        *next = overwritten + LOG_NEEDS_MARKING;
        next += heap_holds(overwritten);
    }
    if (heap_holds(value)) {
        enum line_state target = state_at(value);
        *next = (uintptr_t)slot + target;
        next += target < LINE_GEN2;
    }
    atomic_signal_fence(memory_order_seq_cst);
    log->next = next;
}

static NOINLINE void store_and_heat(struct thread *self, uintptr_t slot, uintptr_t value)
{
    if (heap.barrier_calls[line_of(slot)] && !marker_watches(slot))
        hot_cards_add(line_of(slot));
    __atomic_store_n((uintptr_t *)slot, value, __ATOMIC_RELAXED);
    critical_leave(self);
}

/* For while cards are ignored: only the marker needs to hear of the store, and no table is read. */
static ALWAYS_INLINE void store_for_marker(struct thread *self, uintptr_t slot, uintptr_t value)
{
    uintptr_t *next = self->log.next, overwritten = slot_word(slot);

    *next = overwritten + LOG_NEEDS_MARKING;
    atomic_signal_fence(memory_order_seq_cst);
    self->log.next = next + heap_holds(overwritten);
    __atomic_store_n((uintptr_t *)slot, value, __ATOMIC_RELAXED);
    critical_leave(self);
}

/* Threads may race for the count. That makes it inexact, and can undo the zero of a hot card. */
static ALWAYS_INLINE void store_logged(struct thread *self, uintptr_t slot, uintptr_t value)
{
    critical_enter(self);
    if (heap.ignores_cards && heap.marking) {
        store_for_marker(self, slot, value);
        return;
    }
    uint8_t *count = &heap.barrier_calls[line_of(slot)];
    uint8_t left = __atomic_load_n(count, __ATOMIC_RELAXED);

    log_store(&self->log, (const uintptr_t *)slot, value);
    if (UNLIKELY(left <= 1)) {
        store_and_heat(self, slot, value);
        return;
    }
    __atomic_store_n(count, left - 1, __ATOMIC_RELAXED);
    __atomic_store_n((uintptr_t *)slot, value, __ATOMIC_RELAXED);
    critical_leave(self);
}

static struct thread *prepare_log(void)
{
    struct thread *self = thread_attached("stored a reference");

    critical_enter(self);
    if (!store_log_has_room(&self->log))
        store_log_make_room(&self->log);
    critical_leave(self);
    return self;
}

static void note_for_verifier(uintptr_t slot, uintptr_t value, const char *source)
{
    if (UNLIKELY(config.verify) && heap_covers(slot) && heap_holds(value))
        stored_slots_add(slot, source);
}

/* Under GCS_VERIFY every store comes here, also those that inline code would have made plainly. */
static NOINLINE void store_unprepared(uintptr_t slot, uintptr_t value, const char *source)
{
    struct thread *self = prepare_log();

    critical_enter(self);
    note_for_verifier(slot, value, source);
    bool is_plain = !heap.barrier_calls[line_of(slot)];
    if (is_plain)
        __atomic_store_n((uintptr_t *)slot, value, __ATOMIC_RELAXED);
    critical_leave(self);
    if (!is_plain)
        store_logged(self, slot, value);
}

/* Every call that it makes is its last step, so it needs next to no frame. A thread that is not
 * attached has no log. */
void gcs_store_from_v2(uintptr_t slot, uintptr_t value, const char *source)
{
    struct thread *self = &thread_self;

    if (UNLIKELY(!heap_covers(slot)))
        *(uintptr_t *)slot = value;
    else if (UNLIKELY(self->log.next >= self->log.quick_end ||
                      atomic_load_explicit(&self->state, memory_order_relaxed) >= THREAD_SAFE))
        store_unprepared(slot, value, source);
    else
        store_logged(self, slot, value);
}

/* The form of the slot is not known here. So any word that may be a younger reference makes the
 * card dirty as a whole, and the marker checks each word that it is given. */
static void before_word_store(struct thread *self, uintptr_t slot, uintptr_t word)
{
    size_t line = line_of(slot);
    uint8_t left = __atomic_load_n(&heap.barrier_calls[line], __ATOMIC_RELAXED);
    if (left == 0)
        return;
    bool may_be_younger = reference_age(word_may_refer_to(word)) < reference_age(slot);

    if (marker_watches(slot)) {
        uintptr_t overwritten = word_may_refer_to(memcheck_defined(slot_word(slot)));
        if (!forms_in_use.has_guessed)
            forms_in_use.has_guessed = true;
        /* Most references are to the word after the header, and those can be seen to be marked. */
        if (heap_holds(overwritten) && heap_holds(overwritten + WORD_BYTES) &&
            !marks_have(&heap.background, overwritten + WORD_BYTES))
            store_log_keep_for_marker(&self->log, overwritten);
        if (may_be_younger)
            cards_mark_whole(line);
    } else if (may_be_younger || left == 1) {
        hot_cards_add(line);
    } else {
        __atomic_store_n(&heap.barrier_calls[line], left - 1, __ATOMIC_RELAXED);
    }
}

/* The thread's storing flag is set throughout this and the next, so no pause can come. */
void gcs_before_store_v2(uintptr_t slot, const void *value, size_t size)
{
    if (!heap_covers(slot))
        return;
    struct thread *self = thread_attached("stored a value");
    VALGRIND_MAKE_MEM_DEFINED(value, size); /* a struct's padding */
    for (size_t at = 0; at < size; at += WORD_BYTES) {
        uintptr_t word;
        memcpy(&word, (const char *)value + at, sizeof word);
        before_word_store(self, slot + at, word);
    }
}

void gcs_before_change_v2(uintptr_t value)
{
    if (!heap_covers(value) || state_at(value) == LINE_GEN0)
        return;
    struct thread *self = thread_attached("changed a traced value");
    if (marker_watches(value)) {
        cards_mark_whole(line_of(value));
        traced_take_from_marker(value, store_log_keep_reference, &self->log);
    } else {
        hot_cards_add(line_of(value));
    }
}

int gcs_compare_and_swap(void *slot_address, void *expected, void *desired)
{
    struct thread *self = prepare_log();

    critical_enter(self);
    if (heap_covers((uintptr_t)slot_address) && state_at((uintptr_t)slot_address) != LINE_GEN0) {
        log_store(&self->log, slot_address, (uintptr_t)desired);
        store_log_keep_for_marker(&self->log, (uintptr_t)expected);
    }
    note_for_verifier((uintptr_t)slot_address, (uintptr_t)desired, NULL);
    bool swapped = __atomic_compare_exchange_n((void **)slot_address, &expected, desired, false,
                                               __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    critical_leave(self);
    return swapped;
}

int gcs_compare_and_swap_value(void *slot_address, uint64_t expected, uint64_t desired)
{
    struct thread *self = thread_attached("swapped a value");
    uintptr_t slot = (uintptr_t)slot_address;

    critical_enter(self);
    if (heap_covers(slot)) {
        before_word_store(self, slot, desired);
        /* Another thread may have put `expected` there since that call read the slot. */
        if (marker_watches(slot))
            store_log_keep_for_marker(&self->log, word_may_refer_to(expected));
    }
    bool swapped = __atomic_compare_exchange_n((uint64_t *)slot_address, &expected, desired, false,
                                               __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    critical_leave(self);
    return swapped;
}
