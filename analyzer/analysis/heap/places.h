/* Where in the program's source a function or a local variable is. */
#pragma once

#include "analyzer/store/heap/heap.h"

/* A JavaScript function's script and position. For any other object, all is 0. */
struct heap_location heap_function_location(struct heap *heap, uint32_t node);

/* Whether a sample finds functions on this route that are defined elsewhere than `node` is.
 * Anonymous functions have one type, so their paths merge. */
bool heap_route_has_other_functions(struct heap *heap, uint32_t route, uint32_t node);

/* The frame that has a local variable, and the nearest frame of the program's own code from there
 * outwards. They are the same if the variable is the program's, or if no frame is. */
struct heap_local {
    struct heap_frame frame, own_frame;
};

/* Finds the variable by which a thread refers to `node`. Returns false if it is not recorded. */
bool heap_find_local(struct heap *heap, uint32_t thread, uint32_t label, uint32_t node,
                     struct heap_local *local);

/* As "express/lib/view.js:52:14", in a new text. NULL if nothing is known. */
char *heap_location_text(struct heap_location location);

/* The same for a function, in listings of objects. */
char *heap_function_place(struct heap *heap, uint32_t node);

#define COLUMN_DEFINED_AT                         \
    {                                             \
        .name = "defined_at", .kind = COLUMN_TEXT \
    }
