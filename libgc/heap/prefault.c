#include "libgc/heap/prefault.h"

#include <stdatomic.h>

#include "libgc/heap/config.h"
#include "libgc/heap/heap.h"
#include "libgc/observe/trace.h"
#include "libgc/os/starter.h"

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

static struct crew server = { .name = TRACE_THREAD_PREFIX "prefault", .run = serve };

void prefault_start(void)
{
    if (config.server && config.processors > 1 && !config.stress)
        starter_order(&server, 1);
}

bool prefault_is_available(void)
{
    return server.count > 0;
}

void prefault_segments(size_t first, size_t end)
{
    request = (uint64_t)first << 32 | end;
    wakeups++;
    os_wake_all(&wakeups);
}
