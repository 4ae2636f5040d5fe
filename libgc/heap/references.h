/* The one walk over the references in an object, an array or a root.
 *
 * Tracing, the cards, compaction, the barrier, the verifier and snapshots each pass a visitor to
 * these functions, and none of them reads a type's layout. All is inlined, so a visitor of plain
 * references compiles to a loop over offsets or over the bits of a map. */
#pragma once

#include "libgc/heap/heap.h"

struct reference {
    /* The object; with FORM_INTERIOR, some word of it. Test it with heap_holds first: it may also
     * be NULL, a tagged integer or a foreign pointer. */
    uintptr_t address;
    uintptr_t *slot; /* the word to change when the object moves */
    uintptr_t field; /* the slot; with FORM_TRACED, the value whose callback reported it */
    unsigned form;
};

typedef void reference_visitor(struct reference reference, void *context);

enum walk_flag {
    WALK_BACKWARDS = 1,
    WALK_SIMPLE = 2,    /* the type is known not to be intricate, so the visitor stays inline */
    WALK_AS_MARKER = 4, /* the program may be running: see traced.h */
};

struct reference_walk {
    reference_visitor *visit;
    void *context;
    unsigned flags;
    uintptr_t low, high; /* if `high` is not 0, fields outside these addresses are left out */
};

/* Defined in traced.c. */
void visit_traced(uintptr_t field, const struct slot_rule *rule, reference_visitor *visit,
                  void *context, unsigned flags);

/* Writes only on a change, since the background marker shares its slots with the program. */
static inline void reference_move(struct reference reference, uintptr_t from, uintptr_t to)
{
    if (to != from)
        *reference.slot += to - from;
}

static ALWAYS_INLINE void visit_slot(struct reference_walk walk, uintptr_t slot, uintptr_t address,
                                     unsigned form)
{
    walk.visit((struct reference){ address, (uintptr_t *)slot, slot, form }, walk.context);
}

static ALWAYS_INLINE uintptr_t slot_word(uintptr_t slot)
{
    return __atomic_load_n((const uintptr_t *)slot, __ATOMIC_RELAXED);
}

static ALWAYS_INLINE bool walk_skips(struct reference_walk walk, uintptr_t field)
{
    return walk.high && field - walk.low >= walk.high - walk.low;
}

static ALWAYS_INLINE void visit_plain(struct reference_walk walk, uintptr_t slot)
{
    if (!walk_skips(walk, slot))
        visit_slot(walk, slot, slot_word(slot), FORM_PLAIN);
}

static ALWAYS_INLINE void visit_tagged(struct reference_walk walk, uintptr_t slot,
                                       const struct slot_rule *rule)
{
    if (!walk_skips(walk, slot))
        visit_slot(walk, slot, rule_decode(rule, (const uintptr_t *)slot),
                   FORM_TAGGED | (rule->form & FORM_UNION));
}

static ALWAYS_INLINE void visit_by_rule(struct reference_walk walk, uintptr_t slot,
                                        const struct slot_rule *rule)
{
    if (rule->form & FORM_TAGGED)
        visit_tagged(walk, slot, rule);
    else if (walk.flags & WALK_SIMPLE || rule->form == FORM_PLAIN)
        visit_plain(walk, slot);
    else if (walk_skips(walk, slot))
        return;
    else if (rule->form == FORM_INTERIOR)
        visit_slot(walk, slot, interior_word(slot_word(slot)), FORM_INTERIOR);
    else
        visit_traced(slot, rule, walk.visit, walk.context, walk.flags);
}

/* The place of the `step`th visit among `count`. */
static ALWAYS_INLINE size_t walk_index(struct reference_walk walk, size_t step, size_t count)
{
    return walk.flags & WALK_BACKWARDS ? count - 1 - step : step;
}

/* The fields of a `type` that lies at `start`, without its tail. */
static ALWAYS_INLINE void visit_fields(struct reference_walk walk, uintptr_t start,
                                       const struct gcs_type *type)
{
    const size_t *offsets = type->offsets, count = type->field_count;
    const struct slot_rule *rules = type->rules;

    if (!rules) {
        for (size_t step = 0; step < count; step++)
            visit_plain(walk, start + offsets[walk_index(walk, step, count)]);
        return;
    }
    for (size_t step = 0; step < count; step++) {
        size_t i = walk_index(walk, step, count);
        visit_by_rule(walk, start + offsets[i], &rules[i]);
    }
}

static ALWAYS_INLINE void visit_elements(struct reference_walk walk, uintptr_t start,
                                         const struct gcs_type *element, size_t count)
{
    size_t bytes = element->layout.size;

    if (!element->rules && element->field_count * WORD_BYTES == bytes) {
        size_t words = count * element->field_count;
        for (size_t step = 0; step < words; step++)
            visit_plain(walk, start + walk_index(walk, step, words) * WORD_BYTES);
    } else if (element->field_count == 1 && element->rules && element->rules->form & FORM_TAGGED) {
        const struct slot_rule rule = element->rules[0];
        uintptr_t first = start + element->offsets[0];
        for (size_t step = 0; step < count; step++)
            visit_tagged(walk, first + walk_index(walk, step, count) * bytes, &rule);
    } else if (element->field_count > 0) {
        for (size_t step = 0; step < count; step++)
            visit_fields(walk, start + walk_index(walk, step, count) * bytes, element);
    }
}

/* Whether the header's map, or the type's two, have all of an object's references. */
static ALWAYS_INLINE bool header_is_short(uint64_t header)
{
    return !UNLIKELY(header & HEADER_BY_TYPE) ||
           header_size(header) < header_type(header)->short_bytes;
}

/* For an object whose header is short. Goes forwards: tagged slots, and then plain ones. */
static ALWAYS_INLINE void visit_short_object(struct reference_walk walk, uintptr_t object,
                                             uint64_t header)
{
    uint64_t map = header_map(header);

    if (UNLIKELY(header & HEADER_BY_TYPE)) {
        const struct gcs_type *type = header_type(header);
        uint64_t words = ((uint64_t)1 << header_size(header) / WORD_BYTES) - 1;
        for (map = type->short_tagged_map & words; map; map &= map - 1)
            visit_tagged(walk, object + (size_t)__builtin_ctzll(map) * WORD_BYTES,
                         &type->short_rule);
        map = type->short_map & words;
    }
    for (; map; map &= map - 1)
        visit_plain(walk, object + (size_t)__builtin_ctzll(map) * WORD_BYTES);
}

/* A share of an object: `count` elements of its tail from `first`, and perhaps its fields. */
struct object_part {
    uintptr_t object;
    const struct gcs_type *type;
    bool has_fields;
    size_t first, count;
};

static ALWAYS_INLINE void visit_part(struct reference_walk walk, struct object_part part)
{
    const struct gcs_type *element = part.type->tail;

    if (part.has_fields && !(walk.flags & WALK_BACKWARDS))
        visit_fields(walk, part.object, part.type);
    if (element)
        visit_elements(walk,
                       part.object + part.type->layout.size + part.first * element->layout.size,
                       element, part.count);
    if (part.has_fields && walk.flags & WALK_BACKWARDS)
        visit_fields(walk, part.object, part.type);
}

/* In address order. A walk with bounds reads only the elements that touch them. */
static ALWAYS_INLINE void visit_object(struct reference_walk walk, uintptr_t object)
{
    uint64_t header = object_header(object);

    if (!(header & HEADER_BY_TYPE)) {
        visit_short_object(walk, object, header);
        return;
    }
    const struct gcs_type *type = header_type(header);
    struct object_part part = { object, type, true, 0, object_length(object) };
    if (walk.high && type->tail) {
        uintptr_t tail = object + type->layout.size;
        size_t bytes = type->tail->layout.size;
        part.has_fields = walk.low < tail;
        part.first = excess(walk.low, tail) / bytes;
        part.count =
            excess(min_size(part.count, (excess(walk.high, tail) + bytes - 1) / bytes), part.first);
    }
    visit_part(walk, part);
}

static ALWAYS_INLINE struct reference_walk walk_with(reference_visitor *visit, void *context)
{
    return (struct reference_walk){ .visit = visit, .context = context };
}

/* For a word whose form is not known, as in the barrier: a word of the object that it would refer
 * to in any form, to be tested with heap_holds. An integer may give one too, where no object is. */
static inline uintptr_t word_may_refer_to(uintptr_t word)
{
    return interior_word(heap.base + ((word - heap.base) & UNTAGGED_BITS));
}
