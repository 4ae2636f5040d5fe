#include "libgc/observe/trace.h"
#include "tests/bench/events/bursts.h"

static void session_changed(bool joined)
{
    (void)joined;
}

void events_start(void)
{
    static const struct trace_host host = { .session_changed = session_changed };
    trace_start(&host);
}

void events_emit(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        TRACE(SampleDied, i * 16, 2, i & 255);
}
