#include "libgc/collect/traversal.h"

#include "libgc/collect/traversal_slot.h"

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
        traversal_scan_intricate(traversal, part, entry & ENTRY_STATE);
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

size_t traversal_total_bytes(const struct traversal *traversal)
{
    size_t bytes = 0;
    for (size_t generation = 0; generation < GENERATION_COUNT; generation++)
        bytes += traversal->survived_bytes[generation];
    return bytes;
}
