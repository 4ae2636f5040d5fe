#include "libgc/collect/traversal.h"

#include "libgc/collect/copy.h"
#include "libgc/heap/cards.h"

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

/* The header of an object whose fate a worker is deciding. */
#define HEADER_BUSY HEADER_FORWARDED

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

static uint64_t settled_header(uintptr_t object)
{
    uint64_t header;
    while ((header = __atomic_load_n(header_of(object), __ATOMIC_ACQUIRE)) == HEADER_BUSY)
        cpu_relax();
    return header;
}

/* Moves or marks the slot's object, and updates the slot. Returns the object's entry, or 0 if it
 * had been reached already. Workers take turns through the header. */
static ALWAYS_INLINE uintptr_t evacuate(struct hot *hot, uintptr_t *slot, enum line_state state)
{
    uintptr_t object = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    uint64_t header;

    do {
        header = hot->mode & SHARED ? settled_header(object) : object_header(object);
        if (header & HEADER_FORWARDED) {
            __atomic_store_n(slot, header - HEADER_FORWARDED, __ATOMIC_RELEASE);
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
    __atomic_store_n(slot, copy, __ATOMIC_RELEASE);
    if (hot->mode & WATCHING)
        note_if_watched(hot->traversal, object);
    return was_kept ? 0 : copy - hot->base + state;
}

/* The stack has room for one more. Returns the state of the target's line, or LINE_FREE. */
static ALWAYS_INLINE unsigned visit(struct hot *hot, uintptr_t *slot)
{
    uintptr_t object = __atomic_load_n(slot, __ATOMIC_RELAXED), offset = object - hot->base;
    if (!offset_is_reference(offset, hot->heap_words))
        return LINE_FREE;
    unsigned state = hot->states[offset >> LINE_SHIFT];
    if (hot->mode & (SPLITTING | MOVING) && UNLIKELY(state < hot->remember_below))
        cards_remember((uintptr_t)slot, GEN1);

    /* Without a branch on the age, which is unpredictable. */
    if (hot->mode & MOVING) {
        *hot->top = (uintptr_t)slot - hot->base + ENTRY_PENDING + state;
        hot->top += state < hot->moved_states;
    }
    if (!(hot->kept_states >> state & 1) || is_marked(hot, offset))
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

/* Slots are visited last to first, so that the stack gives them back in order. */
static ALWAYS_INLINE void visit_type(struct hot *hot, uintptr_t start, const struct gcs_type *type)
{
    for (size_t i = type->field_count; i-- > 0;)
        visit(hot, (uintptr_t *)(start + type->offsets[i]));
}

/* A long tail is scanned a chunk at a time, which bounds the stack and lets workers share it. */
static ALWAYS_INLINE void scan_long(struct traversal *traversal, uintptr_t entry, unsigned mode)
{
    uintptr_t object = heap.base + (entry & ENTRY_OFFSET);
    uint64_t header = settled_header(object);
    const struct gcs_type *type = header_type(header), *element = type->tail;
    size_t size = header_size(header) == HEADER_WIDE ? header_of(object)[-1] : header_size(header);
    size_t chunk = entry >> CHUNK_SHIFT, element_fields = element ? element->field_count : 0;

    words_reserve(&traversal->stack, type->field_count + CHUNK_ELEMENTS * element_fields + 1);
    struct hot hot = hot_open(traversal, mode);
    hot.remember_below = remember_below(traversal, entry & ENTRY_STATE);
    if (element_fields) {
        size_t bytes = element->layout.size;
        uintptr_t start = object + type->layout.size + chunk * CHUNK_ELEMENTS * bytes;
        uintptr_t at = min_size(object + size, start + CHUNK_ELEMENTS * bytes);
        if (at < object + size)
            *hot.top++ = entry + ((uintptr_t)1 << CHUNK_SHIFT);
        if (bytes == element_fields * WORD_BYTES)
            while (at > start)
                visit(&hot, (uintptr_t *)(at -= WORD_BYTES));
        while (at > start)
            visit_type(&hot, at -= bytes, element);
    }
    if (chunk == 0) {
        mark_lines(traversal->marks.lines, entry & ENTRY_OFFSET, payload_footprint(size), false);
        traversal->survived_bytes[object_generation(object)] += payload_footprint(size);
        visit_type(&hot, object, type);
    }
    hot_close(&hot);
}

/* Two cache lines, for an object that straddles them and for the next one, often its child. */
static ALWAYS_INLINE void prefetch_entry(const struct hot *hot, uintptr_t entry)
{
    uintptr_t object = hot->base + (entry & ENTRY_OFFSET);

    if (hot->mode & MOVING && entry & ENTRY_PENDING) {
        object = __atomic_load_n((uintptr_t *)object, __ATOMIC_RELAXED);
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
        uint64_t map = header_map(header);
        __builtin_prefetch((const char *)object + 128);
        size_t size = header_size(header);
        if (UNLIKELY(header & HEADER_BY_TYPE)) {
            if (size >= SHORT_BYTES) {
                *entries = entry;
                break;
            }
            map = header_type(header)->short_map & (((uint64_t)1 << size / WORD_BYTES) - 1);
        }
        mark_lines(lines, offset, payload_footprint(size), shares_in_place(mode));
        traversal->survived_bytes[entry & ENTRY_STATE] += payload_footprint(size);
        hot.remember_below = entry & ENTRY_STATE ? old_remember_below : 0;
        for (; map; map &= map - 1)
            visit(&hot, (uintptr_t *)object + (unsigned)__builtin_ctzll(map));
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
        visit(&hot, slot);
    }
    hot_close(&hot);
}

void traversal_visit_remembered(struct traversal *traversal, const uintptr_t *slots, size_t count,
                                struct words *useful)
{
    enum { DISTANCE = 24 };
    uintptr_t *next_useful = useful->items + useful->count;

    words_reserve(&traversal->stack, count + 1);
    struct hot hot = hot_open(traversal, mode_of(traversal));
    for (size_t i = 0; i < count; i++) {
        uintptr_t slot = slots[i];
        if (i + DISTANCE < count)
            __builtin_prefetch((const void *)slots[i + DISTANCE]);
        unsigned owner = state_at(slot);
        if (owner <= traversal->oldest)
            continue;
        unsigned target = visit(&hot, (uintptr_t *)slot);
        if (target < LINE_GEN2 && owner >= LINE_GEN2 && traversal->destination[target] == GEN1)
            cards_remember(slot, GEN1);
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
