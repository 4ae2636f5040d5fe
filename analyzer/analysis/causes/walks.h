/* Takes the walks of analyzer/runtimes/patterns.h through a heap. */
#pragma once

#include "analyzer/analysis/causes/trail.h"
#include "analyzer/analysis/causes/walker.h"

/* Where a walk stands. */
struct walk_spot {
    uint32_t node;
    uint32_t label; /* of the reference that it last followed, or HEAP_NONE */
};

/* Returns whether the walk reaches its end, and where in `end`, which may be NULL. `trail` may be
 * NULL too. A walk that has looked at too many objects gives up, and fails. */
bool walker_walk(struct walker *walker, const struct item_trail *trail,
                 const struct walk_move *moves, struct walk_spot start, struct walk_spot *end);

/* Whether the object's type, or the function that it is, was written for the program. */
bool walker_is_programs(struct walker *walker, uint32_t node);

/* Whether that code is a framework's. Unless the runtime comes with it, it passes for the program's
 * too, since a pattern holds whoever wrote the code. */
bool walker_is_frameworks(struct walker *walker, uint32_t node);

/* In a list on the way to the item, it is the member from which the trail goes on. */
struct walk_spot trail_spot(struct walker *walker, const struct item_trail *trail,
                            unsigned position);
