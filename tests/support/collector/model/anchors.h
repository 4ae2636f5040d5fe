/* The ways into the heap from outside it: roots and handles, each with a shadow of its target. Any
 * thread may use any anchor. */
#pragma once

#include "tests/support/collector/model/shadow.h"

/* The first few are always slots of one root range; the others change their kind. */
enum { ROOT_RANGE_ANCHORS = 48, ANCHORS = 192 };

/* The last one stays a root, and holds the shelf: an array of lists, which is most of the live
 * data. Random stores alone lose objects as fast as they link them. */
enum { SHELF_ANCHOR = ANCHORS - 1 };

void anchors_start(void);

void anchor_set(size_t index, struct pair target);

/* Frees the anchor's root or handle, and makes one of a random kind. */
void anchor_replace(size_t index, struct pair target);

/* Checks the target and returns it, or NULLs. A weak anchor's is returned only if `weak_too`; a
 * long weak one's never, since it may have been seen dead. */
struct pair anchor_get(size_t index, bool weak_too);

/* After full collections: only the weak anchors to what walk `visit` reached are still set. */
void anchors_check_weak(uint64_t visit);
