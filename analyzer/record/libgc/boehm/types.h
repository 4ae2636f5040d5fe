/* Gives Boehm's objects the types that they lack. The best name that can be had is used:
 *
 *   1. the C++ class, if the object begins with the address of a table of virtual functions;
 *   2. the type that a pointer to it is declared with, if its size agrees;
 *   3. the place that allocated it;
 *   4. its size. */
#pragma once

#include "analyzer/record/libgc/boehm/roots.h"

/* Adds the objects, with their types and references. `typed` is from boehm_add_roots, and `sites`
 * has for each stack the same without the wrappers on top of it. */
void boehm_add_objects(const struct marked_heap *heap, struct code_map *code, const GArray *sites,
                       const GArray *typed, struct heap_builder *builder);
