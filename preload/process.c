#include "preload/process.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "libgc/observe/last_thread.h"
#include "libgc/observe/ring.h"
#include "libgc/observe/stack.h"
#include "libgc/observe/trace.h"
#include "libgc/os/globals.h"
#include "libgc/os/locks.h"
#include "libgc/os/starter.h"
#include "preload/collections.h"
#include "preload/followed.h"
#include "preload/sampler.h"
#include "preload/snapshot.h"

_Atomic bool process_has_started;

static _Atomic bool is_sleeping_child;
static __thread bool prepared_for_fork;

__attribute__((constructor)) static void note_start(void)
{
    stack_modules_note_start();
}

static void report_missing_function(void)
{
    lock_counted(&definitions_lock);
    uint32_t name = definition_intern(DEFINITION_NAME, 0, boehm.missing, NULL);
    unlock_counted(&definitions_lock);
    TRACE(MissingFunction, name);
}

static void on_session_changed(bool joined)
{
    if (joined && boehm.missing)
        report_missing_function();
    else if (joined)
        TRACE(RuntimeInfo, .processors = os_processors(),
              .allocated_bytes = collections_totals().allocated_bytes);
}

static const struct trace_host host = { on_session_changed, snapshot_take };

/* A signal's handler may exit or fork on top of the observer or of a collection. */
static bool is_interrupting_us(void)
{
    return locks_held > 0 || sampler_is_busy || collections_is_running_here();
}

static void at_exit(void)
{
    if (is_sleeping_child || is_interrupting_us())
        return;
    /* A snapshot would wait for ever for a lock that this very thread has. */
    bool may_have_lock = snapshot_boehm_has_threads() && boehm_is_interrupted();
    struct heap_totals totals = collections_totals();
    TRACE(RuntimeExit, totals.allocated_bytes, totals.committed_bytes);
    if (!may_have_lock)
        snapshot_offer(trace_at_exit);
}

static int attach_last_thread(void)
{
    struct GC_stack_base base;
    return snapshot_boehm_has_threads() && boehm.get_stack_base(&base) == GC_SUCCESS
               ? boehm.register_my_thread(&base)
               : 0;
}

static void before_fork(void)
{
    prepared_for_fork = !is_interrupting_us();
    if (!prepared_for_fork)
        return;
    globals_before_fork();
    trace_before_fork();
}

static void after_fork_in_parent(void)
{
    if (!prepared_for_fork)
        return;
    trace_after_fork_in_parent();
    globals_after_fork(false);
}

static void after_fork_in_child(void)
{
    os_started_threads = 0;
    starter_forget();
    followed_forget();
    snapshot_after_fork();
    sampler_after_fork();
    if (!prepared_for_fork) {
        /* It may hold our locks, so it is never observed, and must not write to its parent's ring.
         */
        trace_keywords[0] = trace_keywords[1] = 0;
        return;
    }
    trace_leave_parent();
    globals_after_fork(true);
    is_sleeping_child = true;
}

static void start_tracing(void)
{
    last_thread_watch_after_self(attach_last_thread);
    trace_start(&host);
}

void process_wake_child(void)
{
    if (UNLIKELY(is_sleeping_child) && atomic_exchange(&is_sleeping_child, false))
        start_tracing();
}

static void start(void)
{
    static char version[32];
    int saved_errno = errno;

    boehm_find();
    unsigned number = boehm.get_version ? boehm.get_version() : 0;
    snprintf(version, sizeof version, RING_BOEHM_PREFIX "%u.%u.%u", number >> 16,
             number >> 8 & 0xff, number & 0xff);
    ring_library_version = version;
    if (!boehm.missing) {
        collections_hook();
        snapshot_prepare();
        atexit(at_exit);
    }
    /* A library without even a version is not Boehm, and only shares some of its names. */
    if (boehm.get_version) {
        pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
        start_tracing();
    }
    process_has_started = true;
    errno = saved_errno;
}

void process_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}
