/* Adds up how much Boehm's heap grew for large requests that its free blocks could have held, had
 * those lain side by side. The results are the facts of splintering.h. */
#pragma once

#include "analyzer/store/timeline/writer.h"

/* Starts as zeros. */
struct boehm_growth {
    int64_t count, grown_bytes, most_free_bytes;
};

void boehm_growth_note(struct boehm_growth *growth, struct timeline *timeline,
                       const struct event_HeapGrowth *event, uint32_t stack);
