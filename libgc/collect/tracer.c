#include "libgc/collect/tracer.h"

#include "libgc/heap/cards.h"
#include "libgc/heap/config.h"
#include "libgc/heap/space.h"

enum {
    QUEUE_DEPTH = 16, /* objects between their prefetch and their scan */
    COPY_REGION_LINES = 128,
    LARGEST_MOVED_BYTES = 8192, /* a larger object has its lines mostly to itself already */
    CHUNK_ELEMENTS = 2048,

    /* A stack entry is an object's offset in the heap, and above that which chunk of its tail. */
    CHUNK_SHIFT = 43,
};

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
    uint8_t youngest, span;
    uint8_t remember_below; /* LINE_GEN1 while scanning an object bound for gen2, if that matters */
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

static NOINLINE bool refill_region(struct tracer *tracer, enum line_state state, size_t size)
{
    size_t footprint = payload_footprint(size);
    struct copy_region *region = &tracer->regions[state];

    if (size == HEADER_WIDE || (size > LARGEST_MOVED_BYTES && !config.stress))
        return false;
    size_t least = lines_for(footprint);
    struct line_run run =
        space_claim(SPACE_SMALL, least, max_size(least, COPY_REGION_LINES), state).lines;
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
static ALWAYS_INLINE uintptr_t evacuate(struct tracer *tracer, uintptr_t object, uint64_t header,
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
    if (footprint <= 32) {
        memcpy(to, from, 16);
        memcpy(to + footprint - 16, from + footprint - 16, 16);
    } else {
        memcpy(to, from, footprint);
    }
    *header_of(object) = (uintptr_t)to + WORD_BYTES + HEADER_FORWARDED;
    return (uintptr_t)to + WORD_BYTES;
}

static NOINLINE void note_if_watched(const struct tracer *tracer, uintptr_t object)
{
    const uintptr_t *value = word_map_find(tracer->watched, object);
    if (value)
        words_push(tracer->sighted, *value);
}

/* The stack has room for one more. Returns the state of the target's line, or LINE_FREE. */
static ALWAYS_INLINE uint8_t visit(struct hot *hot, uintptr_t *slot)
{
    uintptr_t object = __atomic_load_n(slot, __ATOMIC_RELAXED), offset = object - hot->base;
    if (!offset_is_reference(offset, hot->heap_words))
        return LINE_FREE;
    uint8_t state = hot->states[offset >> LINE_SHIFT];
    if ((uint8_t)(state - hot->youngest) > hot->span)
        return state;
    if (UNLIKELY(state < hot->remember_below))
        cards_remember((uintptr_t)slot, GEN1);

    uint32_t *word = &hot->marked[offset >> LINE_SHIFT], bit = word_bit(offset);
    uint32_t bits = __atomic_load_n(word, __ATOMIC_RELAXED);
    if (bits & bit)
        return state;

    if (hot->mode & MOVING && state <= hot->tracer->oldest_moved) {
        uint64_t header = object_header(object);
        if (header & HEADER_FORWARDED) {
            __atomic_store_n(slot, header - HEADER_FORWARDED, __ATOMIC_RELAXED);
            return state;
        }
        if (!(hot->mode & SHARED)) {
            uintptr_t copy = evacuate(hot->tracer, object, header, state);
            __atomic_store_n(slot, copy, __ATOMIC_RELAXED);
            offset = copy - hot->base;
            word = &hot->marked[offset >> LINE_SHIFT];
            bit = word_bit(offset);
            bits = *word;
        }
    }
    if (!(hot->mode & SHARED))
        __atomic_store_n(word, bits | bit, __ATOMIC_RELAXED);
    else if (__atomic_fetch_or(word, bit, __ATOMIC_RELAXED) & bit)
        return state;
    if (hot->mode & WATCHING)
        note_if_watched(hot->tracer, object);
    *hot->top++ = offset;
    return state;
}

static ALWAYS_INLINE void mark_lines(uint8_t *lines, uintptr_t offset, size_t footprint)
{
    size_t first = (offset - WORD_BYTES) >> LINE_SHIFT;
    size_t last = (offset - WORD_BYTES + footprint - 1) >> LINE_SHIFT;

    lines[first] = lines[last] = 1;
    if (UNLIKELY(last - first > 1))
        memset(lines + first, 1, last - first);
}

static uint8_t remember_below(const struct tracer *tracer, enum generation owner)
{
    return tracer->destination[GEN0] == GEN1 && tracer->destination[owner] == GEN2 ? LINE_GEN1 : 0;
}

static ALWAYS_INLINE void visit_type(struct hot *hot, uintptr_t start, const struct gcs_type *type)
{
    for (size_t i = 0; i < type->field_count; i++)
        visit(hot, (uintptr_t *)(start + type->offsets[i]));
}

/* An object that its header does not describe. A long tail is scanned a chunk at a time, which
 * bounds the stack and lets workers share it. */
static ALWAYS_INLINE void scan_by_type_in_mode(struct tracer *tracer, uintptr_t entry,
                                               unsigned mode)
{
    size_t chunk = entry >> CHUNK_SHIFT;
    uintptr_t offset = entry - (chunk << CHUNK_SHIFT), object = heap.base + offset;
    const struct gcs_type *type = object_type(object), *element = type->tail;
    size_t element_fields = element ? element->field_count : 0;
    size_t first = chunk * CHUNK_ELEMENTS, count = 0, more = 0;

    if (element_fields) {
        more = object_length(object) - first;
        count = min_size(more, CHUNK_ELEMENTS);
        more -= count;
    }
    words_reserve(&tracer->stack, type->field_count + count * element_fields + 1);
    struct hot hot = hot_open(tracer, mode);
    hot.remember_below = remember_below(tracer, state_age(state_at(object)));
    if (more)
        *hot.top++ = entry + ((uintptr_t)1 << CHUNK_SHIFT);
    if (chunk == 0) {
        mark_lines(tracer->marks.lines, offset, object_footprint(object));
        tracer->survived_bytes[object_generation(object)] += object_footprint(object);
        visit_type(&hot, object, type);
    }
    if (count > 0) {
        size_t bytes = element->layout.size;
        uintptr_t at = object + type->layout.size + first * bytes, end = at + count * bytes;
        if (bytes == element_fields * WORD_BYTES)
            for (; at < end; at += WORD_BYTES)
                visit(&hot, (uintptr_t *)at);
        for (; at < end; at += bytes)
            visit_type(&hot, at, element);
    }
    hot_close(&hot);
}

static NOINLINE void scan_by_type(struct tracer *tracer, uintptr_t entry)
{
    if (mode_of(tracer) == IN_PLACE)
        scan_by_type_in_mode(tracer, entry, IN_PLACE);
    else
        scan_by_type_in_mode(tracer, entry, mode_of(tracer));
}

static ALWAYS_INLINE void step_in_mode(struct tracer *tracer, size_t objects, unsigned mode)
{
    const size_t room = objects * HEADER_MAP_BITS + QUEUE_DEPTH;
    const uint8_t old_remember_below = remember_below(tracer, GEN1);
    const uintptr_t offset_mask = ((uintptr_t)1 << CHUNK_SHIFT) - 1;
    uint8_t *lines = tracer->marks.lines;
    uintptr_t queue[QUEUE_DEPTH];
    size_t queued = 0, scanned = 0;

    words_reserve(&tracer->stack, room);
    struct hot hot = hot_open(tracer, mode);
    uintptr_t *bottom = tracer->stack.items;

    while (scanned < objects) {
        while (queued - scanned < QUEUE_DEPTH && hot.top > bottom) {
            uintptr_t entry = queue[queued++ % QUEUE_DEPTH] = *--hot.top;
            const char *header = (const char *)(hot.base + entry - WORD_BYTES);
            __builtin_prefetch(header);
            __builtin_prefetch(header + 64);
        }
        if (queued == scanned)
            break;
        uintptr_t offset = queue[scanned++ % QUEUE_DEPTH],
                  object = hot.base + (offset & offset_mask);
        uint64_t header = object_header(object);
        size_t size = header_size(header);

        if (UNLIKELY(header & HEADER_BY_TYPE || size == HEADER_WIDE)) {
            hot_close(&hot);
            scan_by_type(tracer, offset);
            words_reserve(&tracer->stack, room);
            bottom = tracer->stack.items;
            hot.top = bottom + tracer->stack.count;
            continue;
        }
        uint8_t state = hot.states[offset >> LINE_SHIFT];
        mark_lines(lines, offset, payload_footprint(size));
        tracer->survived_bytes[state_age(state)] += payload_footprint(size);
        hot.remember_below = state == LINE_GEN0 ? 0 : old_remember_below;
        for (uint32_t map = header_map(header); map; map &= map - 1)
            visit(&hot, (uintptr_t *)object + __builtin_ctz(map));
    }
    while (queued > scanned)
        *hot.top++ = queue[--queued % QUEUE_DEPTH];
    hot_close(&hot);
}

bool tracer_step(struct tracer *tracer, size_t objects)
{
    if (tracer->stack.count == 0)
        return false;
    switch (mode_of(tracer)) {
    case IN_PLACE:
        step_in_mode(tracer, objects, IN_PLACE);
        break;
    case MOVING:
        step_in_mode(tracer, objects, MOVING);
        break;
    case SHARED:
        step_in_mode(tracer, objects, SHARED);
        break;
    default:
        step_in_mode(tracer, objects, mode_of(tracer));
    }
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
    return heap_holds(reference) && state_at(reference) >= tracer->youngest &&
           state_at(reference) <= tracer->oldest;
}

bool tracer_pin(struct tracer *tracer, uintptr_t object)
{
    if (!is_condemned(tracer, object) || marks_have(&tracer->marks, object))
        return false;
    marks_add(&tracer->marks, object);
    words_push(&tracer->stack, object - heap.base);
    return true;
}

void tracer_visit(uintptr_t *slot, void *context)
{
    struct tracer *tracer = context;

    if (!is_condemned(tracer, *slot))
        return;
    words_reserve(&tracer->stack, 1);
    struct hot hot = hot_open(tracer, mode_of(tracer));
    visit(&hot, slot);
    hot_close(&hot);
}

void tracer_visit_remembered(struct tracer *tracer, struct words *slots)
{
    enum { DISTANCE = 24 };
    uintptr_t *items = slots->items;
    size_t count = slots->count, useful = 0;

    words_reserve(&tracer->stack, count + 1);
    struct hot hot = hot_open(tracer, mode_of(tracer));
    for (size_t i = 0; i < count; i++) {
        if (i + DISTANCE < count)
            __builtin_prefetch((const void *)items[i + DISTANCE]);
        uint8_t owner = state_at(items[i]);
        if (owner <= tracer->oldest)
            continue;
        uint8_t target = visit(&hot, (uintptr_t *)items[i]);
        if (target < LINE_GEN2 && owner >= LINE_GEN2 && tracer->destination[target] == GEN1)
            cards_remember(items[i], GEN1);
        if (target <= tracer->oldest)
            items[useful++] = items[i];
    }
    hot_close(&hot);
    slots->count = useful;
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
