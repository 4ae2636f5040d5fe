/* What a thread's write barrier has seen since the latest pause.
 *
 * Appending costs no atomic operation and no cache miss. A pause reads the log directly; only a
 * full one is moved to the card table, in one prefetched pass. */
#pragma once

#include "libgc/heap/references.h"

/* An entry is an address plus one of these. */
enum log_tag {
    LOG_SLOT_TO_GEN0 = GEN0,
    LOG_SLOT_TO_GEN1 = GEN1,
    LOG_NEEDS_MARKING, /* an object that the background marker might otherwise miss */
    LOG_TAG_MASK = WORD_BYTES - 1,
};

struct store_log {
    uintptr_t *next, *start;
    uintptr_t *end;       /* one entry short of the memory's */
    uintptr_t *quick_end; /* the same, but NULL if the verifier has to see every store */
};

/* By its owner in a critical section, or by a pause. Slots go to the card table, but if `slots` is
 * given, those that point to `oldest` or younger go there. */
void store_log_empty(struct store_log *log, enum generation oldest, struct words *slots);
void store_log_make_room(struct store_log *log);

/* Empties it first. */
void store_log_free(struct store_log *log);

/* For one store's entries. A pause only makes more. */
static inline bool store_log_has_room(const struct store_log *log)
{
    return log->next < log->end;
}

static inline bool marker_could_miss(uintptr_t object)
{
    bool marked = marks_have(&heap.background, object);
    return (state_at(object) == LINE_GEN2) & !marked;
}

/* The background collection keeps all that was reachable when it began. So it must hear of a
 * reference that is about to be overwritten, or that was read from a weak handle. */
static inline void store_log_keep_for_marker(struct store_log *log, uintptr_t reference)
{
    if (!heap.marking || !heap_holds(reference) || !marker_could_miss(reference))
        return;
    if (!store_log_has_room(log))
        store_log_make_room(log);
    *log->next++ = reference + LOG_NEEDS_MARKING;
}

/* The same as a reference_visitor. */
static inline void store_log_keep_reference(struct reference reference, void *log)
{
    store_log_keep_for_marker(log, reference.address);
}

/* Swaps the objects that emptied logs have left for the marker with `objects`, which is empty. */
void store_logs_take_unmarked(struct words *objects);

/* Held across fork. */
void store_logs_lock(void);
void store_logs_unlock(void);
