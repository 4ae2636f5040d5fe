/* The collector's start, and its part in the process's exit. */
#include <stdlib.h>

#include "libgc/collect/collect.h"
#include "libgc/collect/lifetimes.h"
#include "libgc/collect/policy.h"
#include "libgc/heap/config.h"
#include "libgc/heap/quarantine.h"
#include "libgc/heap/segment.h"
#include "libgc/heap/stored_slots.h"
#include "libgc/observe/last_thread.h"
#include "libgc/observe/trace.h"
#include "libgc/os/globals.h"
#include "libgc/os/locks.h"
#include "libgc/os/working_memory.h"
#include "libgc/roots/attach.h"
#include "libgc/roots/pause.h"
#include "libgc/runtime/fork.h"
#include "libgc/runtime/snapshot.h"

static void on_session_changed(bool joined)
{
    heap_lock();
    if (joined) {
        TRACE(RuntimeInfo, config.server, config.background, config.workers, config.processors,
              config.heap_limit == SIZE_MAX ? 0 : config.heap_limit, config.loh_threshold,
              allocated_bytes_so_far());
        segments_report();
    }
    if (!TRACING(SampleDied))
        lifetimes_forget();
    heap_unlock();
}

static void report_exit(void *unused)
{
    (void)unused;
    if (TRACING(RuntimeExit)) {
        heap_lock();
        TRACE(RuntimeExit, allocated_bytes_so_far(), heap.committed_bytes);
        heap_unlock();
    }
    trace_at_exit();
}

static void at_exit(void)
{
    if (!thread_is_inside_library())
        pause_allow_signal_stack(report_exit);
}

static bool start(const gcs_config *settings)
{
    static const struct trace_host host = { on_session_changed, snapshot_take };

    if (!config_load(settings) || !pause_init(fork_on_timer) || !heap_init())
        return false;
    if (!attach_init() || atexit(at_exit) != 0)
        FATAL("cannot register the collector's thread and exit handlers");
    working_memory_set_aside(clamp(heap.bytes / 16, 4 * MB, 32 * MB));
    types_init();
    policy_init();
    if (config.stress)
        quarantine_init();
    if (config.verify)
        stored_slots_init();
    last_thread_watch_after_self(gcs_thread_attach);
    trace_start(&host);
    return true;
}

int gcs_init(const gcs_config *settings)
{
    DEFER_CANCELLATION();
    /* The static library may be part of a plug-in, and our threads and handlers outlive a dlclose.
     */
    if (!heap.base)
        globals_keep_loaded((const void *)start);
    lock_counted(&start_lock);
    bool started = heap.base || start(settings);
    unlock_counted(&start_lock);
    return started ? gcs_thread_attach() : -1;
}
