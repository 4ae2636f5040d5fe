/* Tells a program's own allocation functions, such as xmalloc, from the code that wants memory. */
#pragma once

#include "analyzer/record/libgc/code_map.h"

/* How many of the functions at a place, from the innermost on, only pass a request on. `frames` is
 * left as symbols_look_up leaves it, if the place has symbols. */
unsigned boehm_count_wrappers(struct code_place place, GArray *frames);

/* Whether a function of a stripped file is better known by its caller, which that file exports. */
bool boehm_is_nameless_helper(struct code_place place, struct code_place caller, GArray *frames);

bool boehm_owns_module(const char *module);
