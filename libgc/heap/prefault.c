#include "libgc/heap/prefault.h"

#include <stdatomic.h>

#include "libgc/heap/config.h"
#include "libgc/heap/heap.h"
#include "libgc/observe/trace.h"

static bool has_thread;
static _Atomic uint64_t request; /* the first segment in the upper half, the end in the lower */
static _Atomic uint32_t wakeups;

/* From the far end, because the program is faulting its way up from the near one. */
static void *serve(void *unused)
{
    (void)unused;
    for (;;) {
        uint32_t seen = wakeups;
        uint64_t taken = atomic_exchange(&request, 0);
        for (size_t index = (uint32_t)taken; index > taken >> 32 && wakeups == seen; index--)
            os_populate(heap.base + (index - 1) * SEGMENT_BYTES, SEGMENT_BYTES);
        os_wait(&wakeups, seen, 0);
    }
    return NULL;
}

void prefault_start(void)
{
    if (!has_thread && config.server && config.processors > 1 && !config.stress)
        has_thread = os_start_thread(TRACE_THREAD_PREFIX "prefault", serve, NULL);
}

void prefault_forget_thread(void)
{
    has_thread = false;
}

bool prefault_is_available(void)
{
    return has_thread;
}

void prefault_segments(size_t first, size_t end)
{
    request = (uint64_t)first << 32 | end;
    wakeups++;
    os_wake_all(&wakeups);
}
