/* The small tables that are stored with a snapshot, as typed rows. Every number that refers to a
 * node, type or route is in range. A function that returns an array returns NULL after an error. */
#pragma once

#include "analyzer/model/heap/digest.h"
#include "analyzer/store/heap/heap.h"

/* Of struct sampled_object: the objects whose allocation was sampled. */
GArray *heap_read_sampled(struct heap *heap, GError **error);

/* The live objects of one type in one generation. */
struct heap_generation_row {
    uint32_t type;
    unsigned generation; /* its number in `heap->info.spaces` */
    struct heap_generation_totals totals;
};

GArray *heap_read_generations(struct heap *heap, GError **error);

/* Of struct heap_waste: the largest piles of each kind, the most wasteful first. */
GArray *heap_read_waste(struct heap *heap, GError **error);

/* The bytes that all piles of each kind waste, listed or not; NaN where the dump cannot tell. */
bool heap_read_wasted_bytes(struct heap *heap, double bytes[WASTE_KIND_COUNT], GError **error);

const char *heap_waste_kind_name(enum waste_kind kind);

/* Of struct heap_segment: those of one space, or of all for NULL, in order of address. */
GArray *heap_read_segments(struct heap *heap, const char *space, GError **error);

/* The runtime's id as the file has it, even if gcscope has no description of it. New text. */
char *heap_read_runtime_id(struct heap *heap, GError **error);

/* Whether the file still has this snapshot. It may have been written over since it was opened, or
 * be a recording that has dropped its oldest snapshots. */
bool heap_is_still_stored(const struct heap *heap);
