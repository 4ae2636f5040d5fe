/* Start-up, fork, and the program's own marks on the timeline. */
#include "libgc/observe/trace.h"

#include <errno.h>
#include <gcscope/gc.h>

#include "libgc/observe/control.h"
#include "libgc/observe/ring.h"
#include "libgc/os/locks.h"

/* A deeper span's end carries no name; readers pair spans by their nesting. */
enum { NAMED_SPAN_DEPTH = 16 };

static __thread uint32_t span_names[NAMED_SPAN_DEPTH], span_depth;

void trace_start(const struct trace_host *host)
{
    int saved_errno = errno;

    lock_counted(&definitions_lock);
    bool opened = ring_open();
    unlock_counted(&definitions_lock);
    control_greet_launcher();
    if (opened)
        control_start(host);
    errno = saved_errno;
}

void trace_before_fork(void)
{
    lock_counted(&definitions_lock);
}

void trace_after_fork_in_parent(void)
{
    unlock_counted(&definitions_lock);
}

const struct trace_host *trace_leave_parent(void)
{
    const struct trace_host *host = control_reset();

    ring_forget_writers();
    ring_replace_file();
    unlock_counted(&definitions_lock);
    return host;
}

void trace_after_fork_in_child(void)
{
    const struct trace_host *host = trace_leave_parent();

    if (host) {
        host->session_changed(false);
        trace_start(host);
    }
}

void trace_at_exit(void)
{
    control_offer_snapshots(RING_SNAPSHOT_AT_EXIT, SNAPSHOT_AT_EXIT);
}

void trace_at_out_of_memory(void)
{
    control_offer_snapshots(RING_SNAPSHOT_AT_OOM, SNAPSHOT_AT_OOM);
}

static uint32_t intern_name(const char *name)
{
    lock_counted(&definitions_lock);
    uint32_t number = definition_intern(DEFINITION_NAME, 0, name, NULL);
    unlock_counted(&definitions_lock);
    return number;
}

void gcs_marker(const char *name)
{
    TRACE(Marker, .name = intern_name(name));
}

void gcs_span_begin(const char *name)
{
    uint32_t number = TRACING(SpanBegin) ? intern_name(name) : 0;

    if (span_depth < NAMED_SPAN_DEPTH)
        span_names[span_depth] = number;
    span_depth++;
    TRACE(SpanBegin, .name = number);
}

void gcs_span_end(void)
{
    if (span_depth == 0)
        return;
    span_depth--;
    TRACE(SpanEnd, .name = span_depth < NAMED_SPAN_DEPTH ? span_names[span_depth] : 0);
}
