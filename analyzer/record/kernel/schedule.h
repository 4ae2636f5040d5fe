/* A log of what one process's threads did, from which any stretch of time can be costed.
 *
 * The log may have been off before that stretch, so no state is carried into it: a thread's first
 * entry shows what it was doing until then. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "analyzer/model/timeline/kernel.h"
#include "tracer/bpf/events.h"

struct span {
    int64_t from_ns, to_ns; /* both included */
};

struct schedule *schedule_new(void);
void schedule_free(struct schedule *schedule);

/* In order of time. A probe counts as a sign that its thread is running. */
void schedule_add(struct schedule *schedule, int64_t time_ns, const struct kernel_event *event);

/* Events were lost between the last entry and the next. */
void schedule_add_gap(struct schedule *schedule);

/* Nothing before this time will be asked about. The log also forgets what it has no room for. */
void schedule_forget(struct schedule *schedule, int64_t before_ns);

/* Times are for `pause`. Faults are for `seen`, which holds it, and at whose start `thread` was
 * running. False if part of that is lost or forgotten. */
bool schedule_cost(struct schedule *schedule, struct span seen, struct span pause, uint32_t thread,
                   struct pause_cost *cost);
