/* What a collection that has just swept tells the functions of libgc/sizing. */
#pragma once

#include "libgc/collect/collection.h"
#include "libgc/sizing/old.h"
#include "libgc/sizing/young.h"

/* Both leave out what only the policy knows: heap_is_growing, filled_bytes and was_review. */
struct young_observation observe_young(const struct running_collection *gc);
struct old_observation observe_old(const struct running_collection *gc);
