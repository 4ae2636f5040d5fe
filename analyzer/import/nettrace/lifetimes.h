/* Follows sampled objects through the ranges that each collection says have survived or moved.
 * An object of a collected generation that lies in none of them has died. */
#pragma once

#include "analyzer/import/nettrace/collection_details.h"

struct clr_lifetimes *clr_lifetimes_new(struct timeline *timeline);
void clr_lifetimes_free(struct clr_lifetimes *lifetimes);

/* `collections` is the number of the latest one to have begun. */
void clr_lifetimes_follow(struct clr_lifetimes *lifetimes, const struct allocation *allocation,
                          uint64_t address, int64_t collections);

void clr_lifetimes_read_survivors(struct clr_lifetimes *lifetimes, const struct clr_collection *gc,
                                  struct clr_event *event);

/* At a collection's end. `ranges` are those of generations.h. */
void clr_lifetimes_judge(struct clr_lifetimes *lifetimes, const struct clr_collection *gc,
                         const GArray *ranges);
