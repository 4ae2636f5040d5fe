/* The dominator tree, folded so that all of it fits in a picture: under each owner, the objects of
 * one name are one group, and so is a chain of them, as in a linked list. */
#pragma once

#include "analyzer/analysis/heap/select.h"

struct heap_owner {
    unsigned parent; /* an earlier owner; the first, the top of the tree, is its own */
    uint32_t type;
    uint32_t largest; /* node */
    uint64_t count, retained_bytes;
    bool chained; /* some of its objects own others of them */
    /* What it owns, besides its own objects, that is in no listed owner. */
    uint64_t unlisted_bytes;
};

/* Up to `limit` struct heap_owner, the largest, down to `least_share` of the top. The top is the
 * root, or else the objects selected. */
GArray *heap_owners(struct heap *heap, const struct heap_selection *selection, unsigned limit,
                    double least_share);
