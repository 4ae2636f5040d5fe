#include "libgc/roots/ranges.h"

#include <search.h>
#include <stddef.h>

static int compare(const void *a, const void *b)
{
    const struct range *left = a, *right = b;
    return (left->low >= right->high) - (left->high <= right->low);
}

struct range *ranges_add(struct ranges *set, struct range *range)
{
    struct range **member = tsearch(range, &set->tree, compare);
    if (!member || *member != range)
        return member ? *member : NULL;

    range->next = NULL;
    range->previous = set->last;
    *(set->last ? &set->last->next : &set->first) = range;
    set->last = range;
    set->bytes += range->high - range->low;
    return range;
}

struct range *ranges_find_overlap(const struct ranges *set, const struct range *range)
{
    struct range **member = tfind(range, &set->tree, compare);
    return member ? *member : NULL;
}

struct range *ranges_find(const struct ranges *set, uintptr_t address)
{
    return ranges_find_overlap(set, &(struct range){ .low = address, .high = address + 1 });
}

void ranges_remove(struct ranges *set, struct range *range)
{
    tdelete(range, &set->tree, compare);
    set->bytes -= range->high - range->low;
    *(range->previous ? &range->previous->next : &set->first) = range->next;
    *(range->next ? &range->next->previous : &set->last) = range->previous;
}
