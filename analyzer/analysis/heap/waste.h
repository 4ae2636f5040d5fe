/* Duplicate strings and arrays, and arrays that are mostly empty. */
#pragma once

#include "analyzer/store/heap/heap.h"

/* The last steps of an object's path, which name the field that holds it. New text. */
char *heap_waste_holder(struct heap *heap, uint32_t node);

/* The nearest field that is the program's own; and the whole path, as the lines of a COLUMN_STEPS.
 */
char *heap_waste_field(struct heap *heap, uint32_t node);
char *heap_waste_steps(struct heap *heap, uint32_t node);

static inline bool heap_can_tell_waste(const struct heap *heap)
{
    return heap->info.has_contents || heap->info.has_slots;
}

/* Both kinds, largest first. Values are shown only with `show_values`, and only if the import kept
 * them. Fails with ERROR_NOT_RECORDED if the source can tell neither. */
bool heap_waste_table(struct heap *heap, bool show_values, struct table *out, GError **error);
