/* Names, as the program's source has them, for the places that keep objects. The texts are new. */
#pragma once

#include "analyzer/analysis/heap/paths.h"

/* "Type.field", "the variable name", or only the type if the reference has no name. */
char *heap_field_name(const struct heap *heap, uint32_t type, uint32_t label);

/* The field or variable that leads to a path's step. NULL for a root of which nothing is known. */
char *heap_step_name(struct heap *heap, const struct heap_path *path, unsigned position);
