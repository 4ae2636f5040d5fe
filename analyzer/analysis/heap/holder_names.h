/* Names, as the program's source has them, for the places that keep objects. The texts are new. */
#pragma once

#include "analyzer/analysis/heap/paths.h"

/* "Type.field", "the variable name", or only the type if the reference has no name. */
char *heap_field_name(const struct heap *heap, uint32_t type, uint32_t label);

/* The field or variable that leads to a path's step. NULL for a root of which nothing is known. */
char *heap_step_name(struct heap *heap, const struct heap_path *path, unsigned position);

/* Goes up from a step through the library's arrays and entries, and returns the position of the
 * collection that they make up. */
unsigned heap_collection_step(const struct heap *heap, const struct heap_path *path,
                              unsigned entry);

/* The field through which the holder, on `holder_route`, keeps what the path ends in. Route 0
 * stands for the roots. `is_item` says that the holder is only the first member of a list. */
char *heap_holder_name(struct heap *heap, const struct heap_path *path, uint32_t holder_route,
                       bool is_item);

/* If the objects that multiply on a path are the runtime's, as timers are, none of the program's
 * fields is to blame. This then names the program's function that they lead to, on the path or on
 * its `weight`. Otherwise it returns NULL. */
char *heap_callback_name(struct heap *heap, const struct heap_path *path,
                         const struct heap_path *weight);
