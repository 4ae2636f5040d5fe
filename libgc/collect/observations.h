/* What a collection that has just swept tells the functions of libgc/sizing. */
#pragma once

#include "libgc/collect/collection.h"
#include "libgc/sizing/old.h"
#include "libgc/sizing/young.h"

struct young_observation observe_young(const struct running_collection *gc);

/* Leaves out what only the policy knows: filled_bytes and was_review. */
struct old_observation observe_old(const struct running_collection *gc);
