/* The collections of a runtime that is known only through its probes. */
#pragma once

#include "analyzer/record/kernel/schedule.h"
#include "analyzer/record/kernel/tables.h"
#include "analyzer/record/source.h"
#include "tracer/bpf/sites.h"

/* The three must outlast it. */
struct probed *probed_new(struct kernel_tables *tables, struct recorded_process *process,
                          struct schedule *schedule);
void probed_free(struct probed *probed);

/* The event is in the schedule already. */
void probed_read(struct probed *probed, const struct probe_site *site, int64_t time_ns,
                 const struct probe_event *event);

/* After a loss, the next end may be that of another pause. */
void probed_drop_open_pauses(struct probed *probed);

/* When the oldest pause that is still open began, or INT64_MAX. */
int64_t probed_open_since_ns(const struct probed *probed);
