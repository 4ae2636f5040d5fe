/* The collector's part in the life of the process: start-up, fork and exit. */
#include <pthread.h>
#include <stdlib.h>

#include "libgc/collect/background.h"
#include "libgc/collect/collect.h"
#include "libgc/collect/finalization.h"
#include "libgc/collect/lifetimes.h"
#include "libgc/collect/policy.h"
#include "libgc/collect/workers.h"
#include "libgc/heap/config.h"
#include "libgc/heap/prefault.h"
#include "libgc/heap/quarantine.h"
#include "libgc/heap/segment.h"
#include "libgc/observe/trace.h"
#include "libgc/roots/pause.h"
#include "libgc/roots/roots.h"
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

/* Other threads run on during a fork. What they leave half done is mended in the child. */
static void before_fork(void)
{
    types_lock();
    heap_lock();
    background_hold();
    store_logs_lock();
    lifetimes_lock();
    trace_before_fork();
}

static void unlock_after_fork(bool in_child)
{
    lifetimes_unlock();
    store_logs_unlock();
    background_release(in_child);
    if (in_child) {
        threads_keep_only_self();
        workers_forget();
        prefault_forget_thread();
        finalization_forget_thread();
    }
    heap_unlock();
    types_unlock();
}

static void after_fork_in_parent(void)
{
    trace_after_fork_in_parent();
    unlock_after_fork(false);
}

static void after_fork_in_child(void)
{
    unlock_after_fork(true);
    trace_after_fork_in_child();
}

static void at_exit(void)
{
    if (TRACING(RuntimeExit)) {
        heap_lock();
        TRACE(RuntimeExit, allocated_bytes_so_far(), heap.committed_bytes);
        heap_unlock();
    }
    trace_at_exit();
}

static bool start(const gcs_config *settings)
{
    static const struct trace_host host = { on_session_changed, snapshot_take };

    if (!config_load(settings) || !pause_init() || !heap_init())
        return false;
    if (!threads_init(roots_remove_within) ||
        pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) || atexit(at_exit))
        FATAL("cannot register the collector's thread, fork and exit handlers");
    types_init();
    policy_init();
    if (config.stress)
        quarantine_init();
    trace_start(&host);
    return true;
}

int gcs_init(const gcs_config *settings)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&lock);
    bool started = heap.base || start(settings);
    pthread_mutex_unlock(&lock);
    return started ? gcs_thread_attach() : -1;
}
