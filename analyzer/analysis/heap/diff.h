/* Growth between two snapshots, which are matched by names alone, since objects move. */
#pragma once

#include "analyzer/store/heap/heap.h"

struct heap_growth {
    /* A type or a route in each heap; HEAP_NONE in the one that lacks it. */
    uint32_t before, after;
    struct heap_amount amount_before, amount_after;
};

enum diff_key { DIFF_BY_TYPE, DIFF_BY_PATH };

/* Of struct heap_growth: what changed, from most grown in bytes to most shrunk. */
GArray *heap_growth(struct heap *before, struct heap *after, enum diff_key key);

bool heap_diff_table(struct heap *before, struct heap *after, enum diff_key key, struct table *out,
                     GError **error);
