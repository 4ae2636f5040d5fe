/* Divides what an owner retains among its own references.
 *
 * An object that two of a thread's local variables lead to is retained by neither, but by the
 * thread. So the locals' retained sizes can add up to almost nothing, though the thread holds
 * gigabytes. Here each object right below the owner in the dominator tree is a "part", and a
 * "keeper", which is any number that the caller chooses, takes all the parts that it leads to. */
#pragma once

#include "analyzer/store/heap/heap.h"

/* Only the parts that are held exactly as firmly as `hold` are divided. */
struct keepers *keepers_new(struct heap *heap, uint32_t owner, enum heap_hold hold);
void keepers_free(struct keepers *keepers);

/* Takes the parts that `node` leads to and that are still free, and returns their retained bytes.
 * That is 0 if the node is no part. */
uint64_t keepers_take(struct keepers *keepers, uint32_t node);

/* Withholds from keepers_take all that two different keepers lead to. Call it for every keeper's
 * nodes before the first is taken. */
void keepers_contest(struct keepers *keepers, uint32_t node, uint32_t keeper);

/* Whether the node is a part, and only one keeper has contested it, if any. */
bool keepers_can_take(const struct keepers *keepers, uint32_t node);

/* What these live nodes (uint32_t) retain one by one, with nothing counted twice. Sorts them. */
uint64_t heap_retained_by_all(struct heap *heap, GArray *nodes);

typedef struct keepers Keepers; /* for g_autoptr(Keepers) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Keepers, keepers_free)
