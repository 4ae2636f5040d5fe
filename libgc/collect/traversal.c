#include "libgc/collect/traversal.h"

#include "libgc/collect/copy.h"
#include "libgc/heap/cards.h"
#include "libgc/heap/hot_cards.h"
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
static bool splits_generations(const struct traversal *traversal)
{
    return traversal->destination[GEN0] == GEN1 && traversal->oldest > LINE_GEN0;
}

static unsigned mode_of(const struct traversal *traversal)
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

static NOINLINE void note_if_watched(const struct traversal *traversal, uintptr_t object)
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
static bool leaves_live_whole(const struct traversal *traversal)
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

static unsigned remember_below(const struct traversal *traversal, unsigned owner_state)
{
    return splits_generations(traversal) && owner_state != LINE_GEN0 ? LINE_GEN1 : 0;
}

static ALWAYS_INLINE void visit_inline(struct reference reference, void *hot)
{
    visit(hot, reference);
}

struct intricate_scan {
    struct traversal *traversal;
    unsigned remember_below;
    bool met_condemned;
};

static void visit_intricate(struct reference reference, void *context)
{
    struct intricate_scan *scan = context;

    if (!heap_holds(reference.address))
        return;
    unsigned state = state_at(reference.address);
    if (state < scan->remember_below)
        cards_remember_gen1(reference.field, reference.form);
    scan->met_condemned |= state <= scan->traversal->oldest;
    traversal_visit_reference(reference, scan->traversal);
}

static NOINLINE void scan_intricate(struct traversal *traversal, struct object_part part,
                                    unsigned owner_state)
{
    struct intricate_scan scan = { traversal, remember_below(traversal, owner_state), false };
    unsigned flags = traversal->youngest == LINE_GEN2 ? WALK_AS_MARKER : 0;

    visit_part((struct reference_walk){ visit_intricate, &scan, flags, 0, 0 }, part);
}

/* A young object may have been copied into a hole in gen2 already. */
static enum generation generation_before(uintptr_t object, uintptr_t entry)
{
    enum line_state state = entry & ENTRY_STATE;
    return state < LINE_GEN2 ? (enum generation)state : object_generation(object);
}

/* A long tail is scanned a chunk at a time, which bounds the stack and lets workers share it. Slots
 * are visited last to first, so that the stack gives them back in order. */
static ALWAYS_INLINE void scan_long(struct traversal *traversal, uintptr_t entry, unsigned mode)
{
    uintptr_t object = heap.base + (entry & ENTRY_OFFSET);
    uint64_t header = settled_header(object);
    const struct gcs_type *type = header_type(header);
    size_t size = header_size(header) == HEADER_WIDE ? header_of(object)[-1] : header_size(header);
    size_t chunk = entry >> CHUNK_SHIFT, element_fields = type->tail ? type->tail->field_count : 0;
    struct object_part part = { object, type, chunk == 0, chunk * CHUNK_ELEMENTS, 0 };

    if (element_fields) {
        size_t left = (size - type->layout.size) / type->tail->layout.size - part.first;
        part.count = min_size(left, CHUNK_ELEMENTS);
        if (left > CHUNK_ELEMENTS)
            words_push(&traversal->stack, entry + ((uintptr_t)1 << CHUNK_SHIFT));
    }
    if (chunk == 0) {
        mark_lines(traversal->marks.lines, entry & ENTRY_OFFSET, payload_footprint(size), false);
        traversal->survived_bytes[generation_before(object, entry)] += payload_footprint(size);
    }
    if (UNLIKELY(type_is_intricate(type))) {
        scan_intricate(traversal, part, entry & ENTRY_STATE);
        return;
    }
    words_reserve(&traversal->stack, type->field_count + part.count * element_fields + 1);
    struct hot hot = hot_open(traversal, mode);
    hot.remember_below = remember_below(traversal, entry & ENTRY_STATE);
    visit_part((struct reference_walk){ visit_inline, &hot, WALK_SIMPLE | WALK_BACKWARDS, 0, 0 },
               part);
    hot_close(&hot);
}

/* Two cache lines, for an object that straddles them and for the next one, often its child. */
static ALWAYS_INLINE void prefetch_entry(const struct hot *hot, uintptr_t entry)
{
    uintptr_t object = hot->base + (entry & ENTRY_OFFSET);

    if (hot->mode & MOVING && entry & ENTRY_PENDING) {
        object = untagged(hot, slot_word(object));
        __builtin_prefetch(&hot->marked[(object - hot->base) >> LINE_SHIFT]);
        cpu_prefetch_for_write(header_of(object));
        __builtin_prefetch((const char *)header_of(object) + 128);
    } else {
        __builtin_prefetch(header_of(object));
    }
    __builtin_prefetch((const char *)header_of(object) + 64);
    if (shares_in_place(hot->mode))
        cpu_prefetch_for_write(&hot->marked[(entry & ENTRY_OFFSET) >> LINE_SHIFT]);
}

/* Returns the entry of a marked object to scan, or 0. */
static ALWAYS_INLINE uintptr_t resolve_pending(struct hot *hot, uintptr_t entry)
{
    if (hot->mode & MOVING)
        return evacuate(hot, (uintptr_t *)(hot->base + (entry & ENTRY_OFFSET)),
                        entry & ENTRY_STATE);
    return mark(hot, entry, true) ? entry - ENTRY_PENDING : 0;
}

/* The stack has room for their children. Returns the first entry that needs scan_long, or `end`.
 */
static ALWAYS_INLINE uintptr_t *scan_short(struct traversal *traversal, uintptr_t *entries,
                                           const uintptr_t *end, unsigned mode)
{
    const unsigned old_remember_below = remember_below(traversal, LINE_GEN1);
    uint8_t *lines = traversal->marks.lines;
    struct hot hot = hot_open(traversal, mode);

    for (; entries < end; entries++) {
        uintptr_t entry = *entries;
        if (entry & ENTRY_PENDING && !(entry = resolve_pending(&hot, entry)))
            continue;
        uintptr_t offset = entry & ENTRY_OFFSET, object = hot.base + offset;
        uint64_t header =
            mode & SHARED && mode & MOVING ? settled_header(object) : object_header(object);
        __builtin_prefetch((const char *)object + 128);
        if (!header_is_short(header)) {
            *entries = entry;
            break;
        }
        size_t size = header_size(header);
        mark_lines(lines, offset, payload_footprint(size), shares_in_place(mode));
        traversal->survived_bytes[entry & ENTRY_STATE] += payload_footprint(size);
        hot.remember_below = entry & ENTRY_STATE ? old_remember_below : 0;
        visit_short_object(walk_with(visit_inline, &hot), object, header);
    }
    hot_close(&hot);
    return entries;
}

typedef uintptr_t *short_scanner(struct traversal *, uintptr_t *, const uintptr_t *);

/* One batch of entries is scanned while the next one's objects are prefetched. */
static ALWAYS_INLINE void step(struct traversal *traversal, size_t budget, unsigned mode,
                               short_scanner *scan,
                               void (*scan_long_one)(struct traversal *, uintptr_t))
{
    uintptr_t batches[2][BATCH_ENTRIES];
    size_t waiting = 0;

    for (unsigned turn = 0; waiting > 0 || (budget > 0 && traversal->stack.count > 0); turn ^= 1) {
        struct hot hot = hot_open(traversal, mode);
        size_t taken = budget ? min_size(traversal->stack.count, BATCH_ENTRIES) : 0;
        for (size_t i = 0; i < taken; i++)
            prefetch_entry(&hot, batches[turn][i] = *--hot.top);
        hot_close(&hot);
        budget = excess(budget, taken);

        uintptr_t *next = batches[turn ^ 1], *end = next + waiting;
        while (next < end) {
            words_reserve(&traversal->stack, BATCH_ENTRIES * SHORT_BYTES / WORD_BYTES + 1);
            next = scan(traversal, next, end);
            if (next < end)
                scan_long_one(traversal, *next++);
        }
        waiting = taken;
    }
}

#define DEFINE_MODE(name, mode)                                                              \
    static NOINLINE void long_##name(struct traversal *traversal, uintptr_t entry)           \
    {                                                                                        \
        scan_long(traversal, entry, mode);                                                   \
    }                                                                                        \
    static NOINLINE uintptr_t *short_##name(struct traversal *traversal, uintptr_t *entries, \
                                            const uintptr_t *end)                            \
    {                                                                                        \
        return scan_short(traversal, entries, end, mode);                                    \
    }                                                                                        \
    static void step_##name(struct traversal *traversal, size_t budget)                      \
    {                                                                                        \
        step(traversal, budget, mode, short_##name, long_##name);                            \
    }

DEFINE_MODE(in_place, IN_PLACE)
DEFINE_MODE(splitting, SPLITTING)
DEFINE_MODE(moving, MOVING)
DEFINE_MODE(shared, SHARED)
DEFINE_MODE(shared_splitting, SHARED | SPLITTING)
DEFINE_MODE(shared_moving, SHARED | MOVING)
DEFINE_MODE(watching, mode_of(traversal))

bool traversal_step(struct traversal *traversal, size_t objects)
{
    static void (*const steps[])(struct traversal *, size_t) = {
        [IN_PLACE] = step_in_place,   [SHARED] = step_shared,
        [SPLITTING] = step_splitting, [SHARED | SPLITTING] = step_shared_splitting,
        [MOVING] = step_moving,       [SHARED | MOVING] = step_shared_moving,
        [WATCHING] = step_watching,
    };

    if (traversal->stack.count > 0)
        steps[min_size(mode_of(traversal), WATCHING)](traversal, objects);
    return traversal->stack.count > 0;
}

void traversal_reset(struct traversal *traversal, struct marks marks, enum line_state youngest,
                     enum line_state oldest)
{
    words_clear(&traversal->stack);
    *traversal = (struct traversal){ .marks = marks,
                                     .youngest = youngest,
                                     .oldest = oldest,
                                     .destination = { GEN0, GEN1, GEN2 },
                                     .stack = traversal->stack };
}

static bool is_condemned(const struct traversal *traversal, uintptr_t reference)
{
    return !traversal->keeps_all && heap_holds(reference) &&
           state_at(reference) >= traversal->youngest && state_at(reference) <= traversal->oldest;
}

bool traversal_pin(struct traversal *traversal, uintptr_t object)
{
    if (!is_condemned(traversal, object) || marks_have(&traversal->marks, object))
        return false;
    ASSERT(!(object_header(object) & HEADER_FORWARDED));
    marks_add(&traversal->marks, object);
    words_push(&traversal->stack, object - heap.base + state_at(object));
    return true;
}

void traversal_visit(uintptr_t *slot, void *context)
{
    struct traversal *traversal = context;

    if (!is_condemned(traversal, *slot))
        return;
    words_reserve(&traversal->stack, 1);
    struct hot hot = hot_open(traversal, mode_of(traversal));
    /* An entry cannot name a slot outside the heap. */
    if (traversal->moves && state_at(*slot) <= traversal->oldest_moved) {
        *hot.top = evacuate(&hot, slot, state_at(*slot));
        hot.top += *hot.top != 0;
    } else {
        visit_plain(walk_with(visit_inline, &hot), (uintptr_t)slot);
    }
    hot_close(&hot);
}

void traversal_visit_reference(struct reference reference, void *context)
{
    struct traversal *traversal = context;
    uintptr_t object = reference.address;

    if (!is_condemned(traversal, object) || is_torn(traversal, reference))
        return;
    if (reference.form & FORM_INTERIOR)
        object =
            leaves_live_whole(traversal) ? heap_find_unmoving(object) : heap_find_condemned(object);
    uintptr_t survivor = object;
    traversal_visit(&survivor, traversal);
    reference_move(reference, object, survivor);
}

/* Returns whether the field led to a condemned object. Its own object is not condemned. */
static NOINLINE bool visit_remembered_intricate(struct traversal *traversal, uintptr_t field)
{
    bool stays_older = state_at(field) >= LINE_GEN2 && traversal->destination[GEN0] == GEN1;
    struct intricate_scan scan = { traversal, stays_older ? LINE_GEN1 : 0, false };

    visit_object((struct reference_walk){ visit_intricate, &scan, 0, field, field + 1 },
                 heap_find_object(field));
    return scan.met_condemned;
}

void traversal_visit_remembered(struct traversal *traversal, const uintptr_t *slots, size_t count,
                                struct words *useful)
{
    enum { DISTANCE = 24 };
    uintptr_t *next_useful = useful->items + useful->count;

    words_reserve(&traversal->stack, count + 1);
    struct hot hot = hot_open(traversal, mode_of(traversal));
    for (size_t i = 0; i < count; i++) {
        uintptr_t tag = slots[i] & REMEMBERED_TAG_MASK, slot = slots[i] - tag;
        if (i + DISTANCE < count)
            __builtin_prefetch((const void *)slots[i + DISTANCE]);
        unsigned owner = state_at(slot);
        if (owner <= traversal->oldest)
            continue;
        if (UNLIKELY(tag == REMEMBERED_INTRICATE)) {
            hot_close(&hot);
            *next_useful = slot;
            next_useful += visit_remembered_intricate(traversal, slot);
            words_reserve(&traversal->stack, count - i + 1);
            hot.top = traversal->stack.items + traversal->stack.count;
            continue;
        }
        unsigned form = tag ? FORM_TAGGED : FORM_PLAIN;
        uintptr_t address = tag ? untagged(&hot, slot_word(slot)) : slot_word(slot);
        unsigned target = visit(&hot, (struct reference){ address, (uintptr_t *)slot, slot, form });
        if (target < LINE_GEN2 && owner >= LINE_GEN2 && traversal->destination[target] == GEN1)
            cards_remember_gen1(slot, form);
        *next_useful = slot;
        next_useful += target <= traversal->oldest;
    }
    hot_close(&hot);
    useful->count = next_useful - useful->items;
}

uintptr_t traversal_survivor(const struct traversal *traversal, uintptr_t reference)
{
    if (!is_condemned(traversal, reference) || marks_have(&traversal->marks, reference))
        return reference;
    uint64_t header = traversal->moves ? object_header(reference) : 0;
    return header & HEADER_FORWARDED ? header - HEADER_FORWARDED : 0;
}

size_t traversal_total_bytes(const struct traversal *traversal)
{
    size_t bytes = 0;
    for (size_t generation = 0; generation < GENERATION_COUNT; generation++)
        bytes += traversal->survived_bytes[generation];
    return bytes;
}
