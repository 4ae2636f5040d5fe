/* Adds what keeps the objects of a .NET core alive: threads with their local variables, statics,
 * handles, the finalizer queue, the frozen heap and load contexts. */
#pragma once

#include "analyzer/import/core/walk.h"

/* Call it after the walk. `statics` is of struct clr_statics. */
void clr_add_roots(struct clr_layouts *layouts, const struct clr_walk *walk,
                   const struct clr_process *process, const GArray *statics);

/* The few roots that can be told from the segments alone, if the runtime's data is lost. */
void clr_add_guessed_roots(struct heap_builder *heap, const struct clr_process *process);
