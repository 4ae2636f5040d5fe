/* Takes the walks of analyzer/runtimes/patterns.h through a heap. */
#pragma once

#include "analyzer/analysis/causes/trail.h"
#include "analyzer/runtimes/patterns.h"

/* Where a walk stands. */
struct walk_spot {
    uint32_t node;
    uint32_t label; /* of the reference that it last followed, or HEAP_NONE */
};

/* Keeps what many walks through one heap share. It opens the dump only if a walk needs a value. */
struct walker *walker_new(struct heap *heap);
void walker_free(struct walker *walker);
struct heap *walker_heap(const struct walker *walker);

/* Returns whether the walk reaches its end, and where in `end`, which may be NULL. `trail` may be
 * NULL too. A walk that has looked at too many objects gives up, and fails. */
bool walker_walk(struct walker *walker, const struct item_trail *trail,
                 const struct walk_move *moves, struct walk_spot start, struct walk_spot *end);

/* Whether the object's type, or the function that it is, was written for the program. */
bool walker_is_programs(struct walker *walker, uint32_t node);

/* Whether the object inherits the field from a class of the library's, as a map's subclass does its
 * table. `field` may be NULL. */
bool walker_is_library_field(struct walker *walker, uint32_t node, const char *field);

/* The number or flag at a path from the object, or NaN if the dump does not give one. */
double walker_number(struct walker *walker, uint32_t node, const char *path);

/* The constant at a path, such as a method's name, or NULL. It lasts as long as the walker. */
const char *walker_constant(struct walker *walker, uint32_t node, const char *path);

/* The type of a collection's first key or element, or NULL. It lasts as long as the walker. */
const char *walker_key_type(struct walker *walker, uint32_t node);

static inline struct walk_spot trail_spot(const struct item_trail *trail, unsigned position)
{
    return (struct walk_spot){ trail_step(trail, position)->node,
                               trail_step(trail, position)->label };
}

typedef struct walker Walker; /* for g_autoptr(Walker) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Walker, walker_free)
