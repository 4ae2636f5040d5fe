#include "libgc/collect/tracer.h"

#include <pthread.h>

#include "libgc/heap/cards.h"
#include "libgc/heap/config.h"
#include "libgc/heap/space.h"
#include "libgc/os/cpu.h"

enum {
    QUEUE_DEPTH = 16, /* entries between their prefetch and their scan */
    COPY_REGION_LINES = 128,
    LARGEST_MOVED_BYTES = 8192, /* a larger object has its lines mostly to itself already */
    CHUNK_ELEMENTS = 512,

    /* A stack entry is an offset in the heap, plus the state of the object's line. It stands for a
     * marked object, and above CHUNK_SHIFT which chunk of its tail; or, with ENTRY_SLOT, for a slot
     * whose object may have to move. */
    ENTRY_STATE = 3,
    ENTRY_SLOT = 4,
    CHUNK_SHIFT = 41,
};

#define ENTRY_OFFSET (((uintptr_t)1 << CHUNK_SHIFT) - WORD_BYTES)

/* The header of an object whose fate a worker is deciding. */
#define HEADER_BUSY HEADER_FORWARDED

/* The loop is compiled for each combination that matters for speed. */
enum mode { IN_PLACE = 0, MOVING = 1, SHARED = 2, WATCHING = 4 };

/* Copies of what the loop reads, which the compiler can keep in registers. */
struct hot {
    struct tracer *tracer;
    unsigned mode;
    uintptr_t base;
    size_t heap_words;
    const uint8_t *states;
    uint32_t *marked;
    uintptr_t *top;
    unsigned youngest, span;
    unsigned
        remember_below; /* LINE_GEN1 while scanning an object bound for gen2, if that matters */
};

static ALWAYS_INLINE struct hot hot_open(struct tracer *tracer, unsigned mode)
{
    return (struct hot){ .tracer = tracer,
                         .mode = mode,
                         .base = heap.base,
                         .heap_words = heap.bytes / WORD_BYTES,
                         .states = heap.states,
                         .marked = tracer->marks.objects,
                         .top = tracer->stack.items + tracer->stack.count,
                         .youngest = tracer->youngest,
                         .span = tracer->oldest - tracer->youngest };
}

static ALWAYS_INLINE void hot_close(const struct hot *hot)
{
    hot->tracer->stack.count = hot->top - hot->tracer->stack.items;
}

static unsigned mode_of(const struct tracer *tracer)
{
    return (tracer->moves ? MOVING : 0) | (tracer->shared ? SHARED : 0) |
           (tracer->watched ? WATCHING : 0);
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

static NOINLINE void note_if_watched(const struct tracer *tracer, uintptr_t object)
{
    const uintptr_t *value = word_map_find(tracer->watched, object);
    if (value)
        words_push(tracer->sighted, *value);
}

static NOINLINE bool refill_region(struct tracer *tracer, enum line_state state, size_t size)
{
    static pthread_mutex_t workers_lock = PTHREAD_MUTEX_INITIALIZER;
    struct copy_region *region = &tracer->regions[state];

    if (size == HEADER_WIDE || (size > LARGEST_MOVED_BYTES && !config.stress))
        return false;
    size_t least = lines_for(payload_footprint(size));
    pthread_mutex_lock(&workers_lock);
    struct line_run run =
        space_claim(SPACE_SMALL, least, max_size(least, COPY_REGION_LINES), state).lines;
    pthread_mutex_unlock(&workers_lock);

    size_t bytes = (run.end - run.first) * LINE_BYTES;
    tracer->copy_budget_bytes = bytes ? excess(tracer->copy_budget_bytes, bytes) : 0;
    if (bytes == 0)
        return false;
    if (line_address(run.first) != region->end)
        region->next = line_address(run.first);
    region->end = line_address(run.end);
    return true;
}

/* Returns the copy, or the object itself if it stays. */
static ALWAYS_INLINE uintptr_t copy_object(struct tracer *tracer, uintptr_t object, uint64_t header,
                                           enum line_state state)
{
    struct copy_region *region = &tracer->regions[state];
    size_t footprint = payload_footprint(header_size(header));

    if (UNLIKELY(footprint > region->end - region->next) &&
        (tracer->copy_budget_bytes == 0 || !refill_region(tracer, state, header_size(header))))
        return object;
    char *to = (char *)region->next;
    const char *from = (const char *)header_of(object);
    region->next += footprint;
    tracer->moved_bytes += footprint;
    for (size_t at = 0; at + 16 < footprint; at += 16)
        memcpy(to + at, from + at, 16);
    memcpy(to + footprint - 16, from + footprint - 16, 16);
    memcpy(to, &header, sizeof header);
    return (uintptr_t)to + WORD_BYTES;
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
    uintptr_t copy = was_kept ? object : copy_object(hot->tracer, object, header, state);
    mark(hot, copy - hot->base, hot->mode & SHARED && copy == object);
    __atomic_store_n(header_of(object), copy == object ? header : copy + HEADER_FORWARDED,
                     __ATOMIC_RELEASE);
    __atomic_store_n(slot, copy, __ATOMIC_RELEASE);
    if (hot->mode & WATCHING)
        note_if_watched(hot->tracer, object);
    return was_kept ? 0 : copy - hot->base + state;
}

/* The stack has room for one more. Returns the state of the target's line, or LINE_FREE. */
static ALWAYS_INLINE unsigned visit(struct hot *hot, uintptr_t *slot)
{
    uintptr_t object = __atomic_load_n(slot, __ATOMIC_RELAXED), offset = object - hot->base;
    if (!offset_is_reference(offset, hot->heap_words))
        return LINE_FREE;
    unsigned state = hot->states[offset >> LINE_SHIFT];
    if (state - hot->youngest > hot->span)
        return state;
    if (UNLIKELY(state < hot->remember_below))
        cards_remember((uintptr_t)slot, GEN1);

    if (hot->mode & MOVING && state <= hot->tracer->oldest_moved) {
        *hot->top++ = (uintptr_t)slot - hot->base + ENTRY_SLOT + state;
    } else if (!is_marked(hot, offset) && mark(hot, offset, hot->mode & SHARED)) {
        if (hot->mode & WATCHING)
            note_if_watched(hot->tracer, object);
        *hot->top++ = offset + state;
    }
    return state;
}

static ALWAYS_INLINE void mark_lines(uint8_t *lines, uintptr_t offset, size_t footprint)
{
    size_t first = (offset - WORD_BYTES) >> LINE_SHIFT;
    size_t last = (offset - WORD_BYTES + footprint - 1) >> LINE_SHIFT;

    lines[first] = lines[last] = 1;
    if (UNLIKELY(footprint > LINE_BYTES)) {
        lines[first + 1] = lines[last - 1] = 1;
        if (last - first > 3)
            memset(lines + first, 1, last - first);
    }
}

static unsigned remember_below(const struct tracer *tracer, unsigned owner_state)
{
    return tracer->destination[GEN0] == GEN1 && tracer->destination[state_age(owner_state)] == GEN2
               ? LINE_GEN1
               : 0;
}

/* Slots are visited last to first, so that the stack gives them back in order. */
static ALWAYS_INLINE void visit_type(struct hot *hot, uintptr_t start, const struct gcs_type *type)
{
    for (size_t i = type->field_count; i-- > 0;)
        visit(hot, (uintptr_t *)(start + type->offsets[i]));
}

/* An object that its header does not describe. A long tail is scanned a chunk at a time, which
 * bounds the stack and lets workers share it. */
static ALWAYS_INLINE void scan_by_type(struct tracer *tracer, uintptr_t entry, unsigned mode)
{
    uintptr_t object = heap.base + (entry & ENTRY_OFFSET);
    uint64_t header = settled_header(object);
    const struct gcs_type *type = header_type(header), *element = type->tail;
    size_t size = header_size(header) == HEADER_WIDE ? header_of(object)[-1] : header_size(header);
    size_t chunk = entry >> CHUNK_SHIFT, element_fields = element ? element->field_count : 0;

    words_reserve(&tracer->stack, type->field_count + CHUNK_ELEMENTS * element_fields + 1);
    struct hot hot = hot_open(tracer, mode);
    hot.remember_below = remember_below(tracer, entry & ENTRY_STATE);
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
        mark_lines(tracer->marks.lines, entry & ENTRY_OFFSET, payload_footprint(size));
        tracer->survived_bytes[object_generation(object)] += payload_footprint(size);
        visit_type(&hot, object, type);
    }
    hot_close(&hot);
}

/* Two lines, for an object that straddles them and for the next one, often its child. */
static ALWAYS_INLINE void prefetch_entry(const struct hot *hot, uintptr_t entry)
{
    uintptr_t object = hot->base + (entry & ENTRY_OFFSET);

    if (hot->mode & MOVING && entry & ENTRY_SLOT)
        object = __atomic_load_n((uintptr_t *)object, __ATOMIC_RELAXED);
    __builtin_prefetch((const char *)object - WORD_BYTES);
    __builtin_prefetch((const char *)object - WORD_BYTES + 64);
}

/* Entries wait in a queue while their objects are prefetched. */
static ALWAYS_INLINE void step(struct tracer *tracer, size_t budget, unsigned mode,
                               void (*scan_complex)(struct tracer *, uintptr_t))
{
    const size_t room = budget * HEADER_MAP_BITS + QUEUE_DEPTH;
    const unsigned old_remember_below = remember_below(tracer, LINE_GEN1);
    uint8_t *lines = tracer->marks.lines;
    uintptr_t queue[QUEUE_DEPTH];
    size_t survived[ENTRY_STATE + 1] = { 0 };
    unsigned queued = 0, taken = 0;

    words_reserve(&tracer->stack, room);
    struct hot hot = hot_open(tracer, mode);
    uintptr_t *bottom = tracer->stack.items;

    for (; budget > 0; budget--) {
        while (queued - taken < QUEUE_DEPTH && hot.top > bottom)
            prefetch_entry(&hot, queue[queued++ % QUEUE_DEPTH] = *--hot.top);
        if (queued == taken)
            break;
        uintptr_t entry = queue[taken++ % QUEUE_DEPTH];
        if (mode & MOVING && entry & ENTRY_SLOT) {
            entry = evacuate(&hot, (uintptr_t *)(hot.base + (entry & ENTRY_OFFSET)),
                             entry & ENTRY_STATE);
            if (!entry)
                continue;
        }
        uintptr_t offset = entry & ENTRY_OFFSET, object = hot.base + offset;
        uint64_t header = object_header(object);
        size_t size = header_size(header);
        __builtin_prefetch((const char *)object + 128);
        if (UNLIKELY(header & (HEADER_BY_TYPE | HEADER_BUSY))) {
            hot_close(&hot);
            scan_complex(tracer, entry);
            words_reserve(&tracer->stack, room);
            bottom = tracer->stack.items;
            hot.top = bottom + tracer->stack.count;
            continue;
        }
        hot.remember_below = entry & ENTRY_STATE ? old_remember_below : 0;
        for (uint32_t map = header_map(header); map; map &= map - 1)
            visit(&hot, (uintptr_t *)object + (unsigned)__builtin_ctz(map));
        mark_lines(lines, offset, payload_footprint(size));
        survived[entry & ENTRY_STATE] += payload_footprint(size);
    }
    while (queued != taken)
        *hot.top++ = queue[--queued % QUEUE_DEPTH];
    hot_close(&hot);
    for (unsigned state = 0; state <= ENTRY_STATE; state++)
        tracer->survived_bytes[state_age(state)] += survived[state];
}

#define DEFINE_MODE(name, mode)                                              \
    static NOINLINE void scan_##name(struct tracer *tracer, uintptr_t entry) \
    {                                                                        \
        scan_by_type(tracer, entry, mode);                                   \
    }                                                                        \
    static void step_##name(struct tracer *tracer, size_t budget)            \
    {                                                                        \
        step(tracer, budget, mode, scan_##name);                             \
    }

DEFINE_MODE(in_place, IN_PLACE)
DEFINE_MODE(moving, MOVING)
DEFINE_MODE(shared, SHARED)
DEFINE_MODE(shared_moving, SHARED | MOVING)
DEFINE_MODE(watching, mode_of(tracer))

bool tracer_step(struct tracer *tracer, size_t objects)
{
    static void (*const steps[])(struct tracer *, size_t) = {
        [IN_PLACE] = step_in_place, [MOVING] = step_moving,
        [SHARED] = step_shared,     [SHARED | MOVING] = step_shared_moving,
        [WATCHING] = step_watching,
    };

    if (tracer->stack.count > 0)
        steps[min_size(mode_of(tracer), WATCHING)](tracer, objects);
    return tracer->stack.count > 0;
}

void tracer_reset(struct tracer *tracer, struct marks marks, enum line_state youngest,
                  enum line_state oldest)
{
    words_clear(&tracer->stack);
    *tracer = (struct tracer){ .marks = marks,
                               .youngest = youngest,
                               .oldest = oldest,
                               .destination = { GEN0, GEN1, GEN2 },
                               .stack = tracer->stack };
}

static bool is_condemned(const struct tracer *tracer, uintptr_t reference)
{
    return !tracer->keeps_all && heap_holds(reference) && state_at(reference) >= tracer->youngest &&
           state_at(reference) <= tracer->oldest;
}

bool tracer_pin(struct tracer *tracer, uintptr_t object)
{
    if (!is_condemned(tracer, object) || marks_have(&tracer->marks, object))
        return false;
    marks_add(&tracer->marks, object);
    words_push(&tracer->stack, object - heap.base + state_at(object));
    return true;
}

void tracer_visit(uintptr_t *slot, void *context)
{
    struct tracer *tracer = context;

    if (!is_condemned(tracer, *slot))
        return;
    words_reserve(&tracer->stack, 1);
    struct hot hot = hot_open(tracer, mode_of(tracer));
    /* An entry cannot name a slot outside the heap. */
    if (tracer->moves && state_at(*slot) <= tracer->oldest_moved) {
        *hot.top = evacuate(&hot, slot, state_at(*slot));
        hot.top += *hot.top != 0;
    } else {
        visit(&hot, slot);
    }
    hot_close(&hot);
}

void tracer_visit_remembered(struct tracer *tracer, const uintptr_t *slots, size_t count,
                             struct words *useful)
{
    enum { DISTANCE = 24 };
    uintptr_t *next_useful = useful->items + useful->count;

    words_reserve(&tracer->stack, count + 1);
    struct hot hot = hot_open(tracer, mode_of(tracer));
    for (size_t i = 0; i < count; i++) {
        uintptr_t slot = slots[i];
        if (i + DISTANCE < count)
            __builtin_prefetch((const void *)slots[i + DISTANCE]);
        unsigned owner = state_at(slot);
        if (owner <= tracer->oldest)
            continue;
        unsigned target = visit(&hot, (uintptr_t *)slot);
        if (target < LINE_GEN2 && owner >= LINE_GEN2 && tracer->destination[target] == GEN1)
            cards_remember(slot, GEN1);
        *next_useful = slot;
        next_useful += target <= tracer->oldest;
    }
    hot_close(&hot);
    useful->count = next_useful - useful->items;
}

uintptr_t tracer_survivor(const struct tracer *tracer, uintptr_t reference)
{
    if (!is_condemned(tracer, reference) || marks_have(&tracer->marks, reference))
        return reference;
    uint64_t header = tracer->moves ? object_header(reference) : 0;
    return header & HEADER_FORWARDED ? header - HEADER_FORWARDED : 0;
}

size_t tracer_total_bytes(const struct tracer *tracer)
{
    size_t bytes = 0;
    for (size_t generation = 0; generation < GENERATION_COUNT; generation++)
        bytes += tracer->survived_bytes[generation];
    return bytes;
}
