/* Keeps the heaviest few of many items, in memory proportional to the few. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct ranking {
    uint64_t limit;
    uint64_t offered;
    uint64_t least_weight; /* a lighter item cannot be among them */
    GArray *entries;
};

struct ranking ranking_new(uint64_t limit);
void ranking_offer(struct ranking *ranking, uint32_t item, uint64_t weight);

/* Ends the ranking and returns the items (uint32_t), heaviest first, and equal ones in ascending
 * order. `offered` may be NULL. */
GArray *ranking_finish(struct ranking *ranking, uint64_t *offered);
