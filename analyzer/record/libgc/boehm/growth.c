#include "analyzer/record/libgc/boehm/growth.h"

#include "analyzer/model/timeline/splintering.h"

void boehm_growth_note(struct boehm_growth *growth, struct timeline *timeline,
                       const struct event_HeapGrowth *event, uint32_t stack)
{
    const uint64_t most_bytes = UINT64_C(1) << 48; /* a garbled event must not overflow the sums */

    if (event->free_bytes < event->bytes || event->free_bytes > most_bytes ||
        event->grown_bytes > most_bytes)
        return;
    growth->grown_bytes = MIN(growth->grown_bytes + (int64_t)event->grown_bytes, GREATEST_FIGURE);
    timeline_set_fact(timeline, FACT_SPLINTERED_GROWTHS, ++growth->count);
    timeline_set_fact(timeline, FACT_SPLINTERED_GROWN, growth->grown_bytes);
    if ((int64_t)event->free_bytes <= growth->most_free_bytes)
        return;
    growth->most_free_bytes = (int64_t)event->free_bytes;
    timeline_set_fact(timeline, FACT_SPLINTERED_FREE, growth->most_free_bytes);
    timeline_set_fact(timeline, FACT_SPLINTERED_REQUEST, (int64_t)event->bytes);
    timeline_set_fact(timeline, FACT_SPLINTERED_STACK, stack);
}
