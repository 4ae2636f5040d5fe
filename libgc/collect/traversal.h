/* Tracing: the one loop behind every kind of collection, and behind snapshots.
 *
 * A reached object is marked where it lies, or evacuated while the copy budget lasts. Copies go to
 * fresh lines of the object's own generation and are marked there, so the sweep that follows treats
 * both alike. Or they go to holes in gen2, where the sweep leaves them alone. */
#pragma once

#include "libgc/collect/holes.h"
#include "libgc/heap/references.h"

/* The most elements with references that an array or a tail may have. An entry of the traversal's
 * stack has no bits to count further. */
#define TRACER_MOST_ELEMENTS ((size_t)1 << 32)

struct traversal {
    struct marks marks;
    enum line_state youngest, oldest; /* lines in other states are left alone */

    /* Where each generation's survivors will be. If one goes to gen1 and another to gen2, tracing
     * fills the card table with the references between them. */
    enum generation destination[3];

    size_t copy_budget_bytes;
    enum line_state oldest_moved; /* counts only if `moves` */
    bool moves;
    bool fills_holes; /* with the copies that are bound for gen2 */
    bool keeps_all;   /* nothing is traced, and nothing dies */
    bool shared;      /* other threads mark into the same tables */

    uint64_t deadline_ns; /* if not 0, draining leaves the rest on the stack at this time */

    /* If set: keys to look out for. Once one is reached, its value goes to `sighted`. */
    const struct word_map *watched;
    struct words *sighted;

    struct copy_region {
        uintptr_t next, end;
    } regions[3][LANES + 1]; /* by state and lane; the last is for what is too long for a hole */
    struct hole_search searches[LANES];
    struct words stack;
    size_t survived_bytes[GENERATION_COUNT], moved_bytes;
    size_t filled_bytes; /* of the holes that copies have gone to */
};

/* A traversal that moves nothing and promotes nothing. Keeps the stack's memory. */
void traversal_reset(struct traversal *traversal, struct marks marks, enum line_state youngest,
                     enum line_state oldest);

/* Keeps an object where it is. Must come before anything could have moved it. Returns whether the
 * object was condemned and not yet marked. */
bool traversal_pin(struct traversal *traversal, uintptr_t object);

/* A slot_visitor for slots outside the heap. The context is the traversal. */
void traversal_visit(uintptr_t *slot, void *context);

/* A reference_visitor, for roots in any form. */
void traversal_visit_reference(struct reference reference, void *context);

/* Slots from the card table, each with its remembered_tag. Those still of use afterwards go back
 * into it. Those that led to a condemned object are added to `useful`, which has room and may be
 * the same memory. */
void traversal_visit_remembered(struct traversal *traversal, const uintptr_t *slots, size_t count,
                                struct words *useful);

/* Scans at most about `objects` from the stack. Returns whether any are left. */
bool traversal_step(struct traversal *traversal, size_t objects);

/* Where the reference's object is now, or 0 if it is condemned and has not been reached. */
uintptr_t traversal_survivor(const struct traversal *traversal, uintptr_t reference);

size_t traversal_total_bytes(const struct traversal *traversal);
