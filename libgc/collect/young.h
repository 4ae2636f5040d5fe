/* What young collections have shown of the program, and how the next ones should go: their size,
 * and whether survivors are copied, sent straight to gen2, or not traced at all. The policy fits
 * these wishes to the memory there is. Guarded by the heap lock. */
#pragma once

#include "libgc/collect/collection.h"

/* Gen0 stays within the last-level cache while little survives, and grows with the work that its
 * collections do. The upper bound keeps their pauses to milliseconds. */
#define GEN0_LEAST (4 * MB)
#define GEN0_MOST (32 * MB)

extern struct young {
    size_t wanted_gen0, wanted_gen1;
    double survival[2];
    size_t promoted_line_bytes, moved_bytes; /* by the latest collection of a full gen0 */
    size_t tenuring;                         /* for this many more bytes of gen0 */
    bool most_survive;                       /* even a gen0 of full size */
    unsigned evacuating;                     /* for this many more collections */
    unsigned evacuating_next; /* how many, the next time that promotion in place proves sparse */

    /* Needs no lock. If set, what is allocated now will be promoted dead or alive. */
    _Atomic bool skips_trace;
} young;

/* Of gen0, with the number of workers. */
size_t young_scale(void);

size_t young_copy_budget(void);

/* From a collection that found gen0 fairly full. */
void young_learn(const struct running_collection *gc, bool is_tight);

/* Just after a gen2 collection, when there is most room for a gen0 of full size. */
void young_recheck_if_due(void);
