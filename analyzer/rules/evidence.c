#include "analyzer/rules/evidence.h"

#define NO_TREND                    \
    {                               \
        {                           \
            NAN, NAN, NAN, NAN, NAN \
        }                           \
    }
#define NO_SPACE              \
    {                         \
        NAN, NAN, NAN, NAN, 0 \
    }

/* Only what a rule tests for having been recorded needs to be named here. */
struct evidence evidence_none(void)
{
    return (struct evidence){
        .elapsed_ns = NAN,
        .processors = NAN,
        .pauses = { .count = NAN, .longest_suspension_ns = NAN, .watched_ns = NAN },
        .collections = { .count = NAN,
                         .induced_count = NAN,
                         .large_count = NAN,
                         .gen0_bytes = NAN,
                         .card_ns = NAN,
                         .card_bytes = NAN,
                         .relocate_ns = NAN,
                         .threads = NAN,
                         .unused_context_bytes = NAN },
        .fragmentation = { .small = NO_SPACE,
                           .large = NO_SPACE,
                           .stranded_bytes = NAN,
                           .request_bytes = NAN },
        .finalizers = { .finalized = NAN, .backlog = NAN, .waiting = NAN },
        .allocations = { .bytes = NAN,
                         .followed_bytes = NAN,
                         .boxed.bytes = NAN,
                         .closures.bytes = NAN,
                         .threads = NAN },
        .growth = { .heap = NO_TREND },
        .memory = { .peak_heap_bytes = NAN,
                    .peak_gen0_bytes = NAN,
                    .recommitted_bytes = NAN,
                    .remapped_bytes = NAN,
                    .native = NO_TREND,
                    .heap_limit_bytes = NAN,
                    .limit_bytes = NAN,
                    .load = NAN },
        .heap = { .bytes = NAN,
                  .duplicate_bytes = NAN,
                  .sparse_bytes = NAN,
                  .boxed.amount = NAN,
                  .old_to_young = NAN },
    };
}

/* Start-up fills the first part, and one step may be a cache that warms up, so neither counts. */
double trend_rise(const struct trend *trend)
{
    const double *lows = trend->lows;
    double rise = lows[TREND_PARTS - 1] - lows[1];

    for (int part = 2; part < TREND_PARTS; part++) {
        if (isnan(lows[part] - lows[part - 1]))
            return NAN;
        if (lows[part] - lows[part - 1] <= rise / 10)
            return 0;
    }
    return fmax(rise, 0);
}
