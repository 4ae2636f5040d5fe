/* A set of address ranges that do not overlap. Changing it uses malloc; reading it does not. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct range {
    uintptr_t low, high;
    struct range *next, *previous;
};

struct ranges {
    void *tree;
    uintptr_t bytes;
    struct range *first, *last; /* in order of adding */
};

#define FOR_EACH_RANGE(each, set) \
    for (struct range * (each) = (set)->first; (each); (each) = (each)->next)

/* Returns `range` if it was added, the member that it overlaps, or NULL when out of memory. */
struct range *ranges_add(struct ranges *set, struct range *range);
struct range *ranges_find(const struct ranges *set, uintptr_t address);
struct range *ranges_find_overlap(const struct ranges *set, const struct range *range);
void ranges_remove(struct ranges *set, struct range *range);

static inline bool range_has(const struct range *range, uintptr_t address)
{
    return address >= range->low && address < range->high;
}
