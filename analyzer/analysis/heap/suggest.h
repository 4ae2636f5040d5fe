/* The type names that a mistyped one may have meant. */
#pragma once

#include "analyzer/store/heap/heap.h"

/* Up to three names of types that have objects, as "A, B or C"; NULL if none is near. */
char *heap_suggest_types(const struct heap *heap, const char *text);
