/* Adds the kernel's view to a runtime whose own source reports its pauses. That source may be
 * ahead or behind, so its rows are matched by pid and time as they appear in the store. */
#pragma once

#include "analyzer/record/kernel/schedule.h"
#include "analyzer/record/kernel/tables.h"
#include "tracer/bpf/sites.h"

/* How far behind the other source may fall. */
#define COMPANION_PATIENCE_NS (60 * INT64_C(1000000000))

/* `tables` and `schedule` must outlast it. All is seen from `since_ns` on. */
struct companion *companion_new(struct kernel_tables *tables, struct schedule *schedule, pid_t pid,
                                const struct runtime *runtime, int64_t since_ns);
void companion_free(struct companion *companion);

void companion_read_probe(struct companion *companion, enum probe_role role, int64_t time_ns,
                          uint32_t thread);
void companion_read_call(struct companion *companion, int64_t time_ns,
                         const struct call_event *call);
void companion_drop_open_pause(struct companion *companion);

/* Stores what has become possible, given that the schedule is whole until `until_ns`. Returns the
 * time from which it may still need the schedule. */
int64_t companion_catch_up(struct companion *companion, int64_t until_ns);

/* Its id in the store, or 0 while the other source has not added it. */
int64_t companion_process(const struct companion *companion);

/* Memory calls that were dropped while waiting for that. */
uint64_t companion_dropped(const struct companion *companion);
