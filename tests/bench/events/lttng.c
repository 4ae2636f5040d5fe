#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tests/bench/events/lttng_provider.h"

#include "tests/bench/events/bursts.h"

void events_start(void)
{
}

void events_emit(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        lttng_ust_tracepoint(bench, died, i * 16, 2, i & 255);
}
