/* Linked lists in the dominator tree. There each link lies under the one before it, so a list of a
 * million links is a million levels deep. To fold it, its links are shown side by side, and each
 * with only what it retains apart from the later links.
 *
 * A chain is known by its route, which all its links share. HEAP_NONE is no chain. */
#pragma once

#include "analyzer/store/heap/heap.h"

/* The chain that starts at this node, if it has a few links at least. `outer` is the chain that the
 * node lies in, whose links are not looked into. */
uint32_t heap_chain_from(struct heap *heap, uint32_t node, uint32_t outer);

/* Of uint32_t: a chain's links, in their order from the head. */
GArray *heap_chain_links(struct heap *heap, uint32_t head);

/* Of uint32_t: the nodes directly under this one, or under HEAP_ROOT, that are not links of
 * `chain`. */
GArray *heap_children_outside(struct heap *heap, uint32_t node, uint32_t chain);

/* What the node retains, less the links of `chain` under it and all that they retain. */
struct heap_amount heap_retained_outside(struct heap *heap, uint32_t node, uint32_t chain);
