/* Empties the kernel's ring on a thread of its own, since the recorder may be busy for seconds with
 * a snapshot. Past a limit it stops, and the kernel counts what is lost. */
#pragma once

#include "tracer/bpf/loader.h"

struct kernel_batch {
    GByteArray *events; /* each has the size that kernel_event_bytes gives */
    int64_t until_ns;   /* all that was sent before it is in this batch or an earlier one */
};

/* Times are by this process's CLOCK_MONOTONIC, and no two events have the same. */
struct kernel_pump *kernel_pump_start(struct programs *programs, GError **error);

/* Empties the ring one last time. */
void kernel_pump_stop(struct kernel_pump *pump);
void kernel_pump_free(struct kernel_pump *pump);

/* NULL if there is none yet. */
struct kernel_batch *kernel_pump_take(struct kernel_pump *pump);
void kernel_batch_free(struct kernel_batch *batch);

static inline size_t kernel_event_bytes(const struct kernel_event *event)
{
    return event->kind == KERNEL_PROBE         ? sizeof(struct probe_event)
           : event->kind == KERNEL_MEMORY_CALL ? sizeof(struct call_event)
                                               : sizeof *event;
}
