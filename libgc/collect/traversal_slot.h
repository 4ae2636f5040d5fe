/* What a traversal does with one slot, and the entries that it leaves on its stack. Only for
 * traversal.c and traversal_entry.c, which inline it. */
#pragma once

#include "libgc/collect/copy.h"
#include "libgc/heap/cards.h"
#include "libgc/heap/walk.h"

enum {
    BATCH_ENTRIES = 12, /* more would overlap more misses, but stray further from address order */
    CHUNK_ELEMENTS = 512,

    /* A stack entry is an offset in the heap, plus the state of the object's line. It stands for a
     * marked object, and above CHUNK_SHIFT which chunk of its tail. With ENTRY_PENDING, the object
     * is still to be marked; or, if the traversal moves, the offset is that of a slot. */
    ENTRY_STATE = 3,
    ENTRY_PENDING = 4,
    CHUNK_SHIFT = 41,
};

_Static_assert(TRACER_MOST_ELEMENTS == (size_t)CHUNK_ELEMENTS << (64 - CHUNK_SHIFT),
               "an entry must be able to name an array's last chunk");

#define ENTRY_OFFSET (((uintptr_t)1 << CHUNK_SHIFT) - WORD_BYTES)

/* The loop is compiled for each combination that matters for speed. */
enum mode { IN_PLACE = 0, SHARED = 1, SPLITTING = 2, MOVING = 4, WATCHING = 8 };

/* Copies of what the loop reads, which the compiler can keep in registers. */
struct hot {
    struct traversal *traversal;
    unsigned mode;
    uintptr_t base;
    size_t heap_words;
    const uint8_t *states;
    uint32_t *marked;
    uintptr_t *top;
    unsigned moved_states; /* how many, from LINE_GEN0 */
    unsigned kept_states;  /* a bit for each other condemned one */
    unsigned
        remember_below; /* LINE_GEN1 while scanning an object bound for gen2, if that matters */
};

static ALWAYS_INLINE struct hot hot_open(struct traversal *traversal, unsigned mode)
{
    unsigned moved_states =
        mode & MOVING ? min_size(traversal->oldest_moved, traversal->oldest) + 1 : 0;
    unsigned first_kept = max_size(moved_states, traversal->youngest);

    return (struct hot){ .traversal = traversal,
                         .mode = mode,
                         .base = heap.base,
                         .heap_words = heap.bytes / WORD_BYTES,
                         .states = heap.states,
                         .marked = traversal->marks.objects,
                         .top = traversal->stack.items + traversal->stack.count,
                         .moved_states = moved_states,
                         .kept_states = (2u << traversal->oldest) - (1u << first_kept) };
}

static ALWAYS_INLINE void hot_close(const struct hot *hot)
{
    hot->traversal->stack.count = hot->top - hot->traversal->stack.items;
    ASSERT(hot->traversal->stack.count <= hot->traversal->stack.capacity);
}

/* Whether some survivors go to gen1 and others to gen2. */
static inline bool splits_generations(const struct traversal *traversal)
{
    return traversal->destination[GEN0] == GEN1 && traversal->oldest > LINE_GEN0;
}

static inline unsigned mode_of(const struct traversal *traversal)
{
    return (traversal->moves                ? MOVING
            : splits_generations(traversal) ? SPLITTING
                                            : 0) |
           (traversal->shared ? SHARED : 0) | (traversal->watched ? WATCHING : 0);
}

static ALWAYS_INLINE bool shares_in_place(unsigned mode)
{
    return (mode & (SHARED | MOVING)) == SHARED;
}

static ALWAYS_INLINE bool is_marked(const struct hot *hot, uintptr_t offset)
{
    return __atomic_load_n(&hot->marked[offset >> LINE_SHIFT], __ATOMIC_RELAXED) & word_bit(offset);
}

/* Returns false if another worker was first. */
static ALWAYS_INLINE bool mark(const struct hot *hot, uintptr_t offset, bool contended)
{
    uint32_t *word = &hot->marked[offset >> LINE_SHIFT], bit = word_bit(offset);

    if (contended)
        return !(__atomic_fetch_or(word, bit, __ATOMIC_RELAXED) & bit);
    *word |= bit;
    return true;
}

static NOINLINE __attribute__((unused)) void note_if_watched(const struct traversal *traversal,
                                                             uintptr_t object)
{
    const uintptr_t *value = word_map_find(traversal->watched, object);
    if (value)
        words_push(traversal->sighted, *value);
}

/* For a slot that is known to hold a reference, with or without a tag. */
static ALWAYS_INLINE uintptr_t untagged(const struct hot *hot, uintptr_t word)
{
    return hot->base + ((word - hot->base) & ENTRY_OFFSET);
}

/* Moves or marks the slot's object, and updates the slot. Returns the object's entry, or 0 if it
 * had been reached already. Workers take turns through the header. */
static ALWAYS_INLINE uintptr_t evacuate(struct hot *hot, uintptr_t *slot, enum line_state state)
{
    uintptr_t word = __atomic_load_n(slot, __ATOMIC_ACQUIRE), object = untagged(hot, word);
    uintptr_t tag = word - object;
    uint64_t header;

    do {
        header = hot->mode & SHARED ? settled_header(object) : object_header(object);
        if (header & HEADER_FORWARDED) {
            __atomic_store_n(slot, header - HEADER_FORWARDED + tag, __ATOMIC_RELEASE);
            return 0;
        }
        if (is_marked(hot, object - hot->base))
            return 0;
    } while (hot->mode & SHARED &&
             !__atomic_compare_exchange_n(header_of(object), &header, HEADER_BUSY, false,
                                          __ATOMIC_ACQUIRE, __ATOMIC_RELAXED));

    bool was_kept = hot->mode & SHARED && is_marked(hot, object - hot->base);
    uintptr_t copy = was_kept ? object : copy_object(hot->traversal, object, header, state);
    mark(hot, copy - hot->base, hot->mode & SHARED && copy == object);
    __atomic_store_n(header_of(object), copy == object ? header : copy + HEADER_FORWARDED,
                     __ATOMIC_RELEASE);
    __atomic_store_n(slot, copy + tag, __ATOMIC_RELEASE);
    if (hot->mode & WATCHING)
        note_if_watched(hot->traversal, object);
    return was_kept ? 0 : copy - hot->base + state;
}

/* A blocking collection marks into heap.live. The marker and snapshots have tables of their own. */
static inline bool leaves_live_whole(const struct traversal *traversal)
{
    return traversal->marks.objects != heap.live.objects;
}

/* Those two may read a union's old tag with its new word, which need not be an object's address. */
static ALWAYS_INLINE bool is_torn(const struct traversal *traversal, struct reference reference)
{
    return reference.form & FORM_UNION && leaves_live_whole(traversal) &&
           !marks_have(&heap.live, reference.address) &&
           heap_find_unmoving(reference.address) != reference.address;
}

/* For a plain or tagged reference. The stack has room for one more. Returns the state of the
 * target's line, or LINE_FREE. */
static ALWAYS_INLINE unsigned visit(struct hot *hot, struct reference reference)
{
    uintptr_t object = reference.address, offset = object - hot->base, *slot = reference.slot;
    if (!offset_is_reference(offset, hot->heap_words))
        return LINE_FREE;
    unsigned state = hot->states[offset >> LINE_SHIFT];
    if (hot->mode & (SPLITTING | MOVING) && UNLIKELY(state < hot->remember_below))
        cards_remember_gen1((uintptr_t)slot, reference.form);

    /* Without a branch on the age, which is unpredictable. */
    if (hot->mode & MOVING) {
        *hot->top = (uintptr_t)slot - hot->base + ENTRY_PENDING + state;
        hot->top += state < hot->moved_states;
    }
    if (!(hot->kept_states >> state & 1) || is_marked(hot, offset))
        return state;
    if (!(hot->mode & (SPLITTING | MOVING)) && is_torn(hot->traversal, reference))
        return state;
    /* An atomic write stalls until its cache line is here, so it waits for a prefetch. */
    if (shares_in_place(hot->mode)) {
        *hot->top++ = offset + state + ENTRY_PENDING;
    } else if (mark(hot, offset, hot->mode & SHARED)) {
        if (hot->mode & WATCHING)
            note_if_watched(hot->traversal, object);
        *hot->top++ = offset + state;
    }
    return state;
}

/* Workers would take the table's cache lines from each other by writing what is there already. */
static ALWAYS_INLINE void mark_lines(uint8_t *lines, uintptr_t offset, size_t footprint,
                                     bool contended)
{
    size_t first = (offset - WORD_BYTES) >> LINE_SHIFT;
    size_t last = (offset - WORD_BYTES + footprint - 1) >> LINE_SHIFT;

    if (!contended || !(lines[first] & lines[last]))
        lines[first] = lines[last] = 1;
    if (UNLIKELY(footprint > LINE_BYTES)) {
        lines[first + 1] = lines[last - 1] = 1;
        if (last - first > 3)
            memset(lines + first, 1, last - first);
    }
}

static inline unsigned remember_below(const struct traversal *traversal, unsigned owner_state)
{
    return splits_generations(traversal) && owner_state != LINE_GEN0 ? LINE_GEN1 : 0;
}

static ALWAYS_INLINE void visit_inline(struct reference reference, void *hot)
{
    visit(hot, reference);
}

/* For a part of an object with interior pointers or traced values. In traversal_entry.c. */
void traversal_scan_intricate(struct traversal *traversal, struct object_part part,
                              unsigned owner_state);
