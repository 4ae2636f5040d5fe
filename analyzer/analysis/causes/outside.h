/* What a dump says about the memory that its objects own outside the heap. */
#pragma once

#include "analyzer/analysis/causes/holding.h"

struct outside_amount {
    double count;
    double bytes;   /* NaN if the dump does not say */
    uint32_t route; /* the one that has most of it, or 0 */
    double route_count, route_bytes;
};

/* Of the live objects of one kind. Beyond 100,000 of a type, the figures are from an even sample.
 */
struct outside_amount heap_outside_amount(struct walker *walker, const struct outside_owner *owner);

/* Explains the objects on the amount's route. NULL if no one path leads to them. */
struct heap_holding *holding_of_outside(struct walker *walker, const struct outside_amount *amount);
