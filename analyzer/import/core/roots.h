/* Adds what keeps the objects of a .NET core alive: threads with their local variables, statics,
 * handles, the finalizer queue, the frozen heap and load contexts. */
#pragma once

#include "analyzer/import/core/walk.h"

/* Call it after the walk. `statics` is of struct clr_statics. */
void clr_add_roots(struct clr_layouts *layouts, const struct clr_walk *walk,
                   const struct clr_process *process, const GArray *statics);
