/* One process in which a runtime was found, from then until it exits. It may have several, as when
 * Python loads a JVM: each becomes a process of its own in the recording. */
#pragma once

#include "analyzer/record/kernel/tables.h"
#include "analyzer/record/source.h"
#include "tracer/bpf/discovery.h"

/* Times are those of the recording. Errors stick in `tables`. */
struct traced *traced_new(struct recorder *recorder, struct kernel_tables *tables, pid_t pid);
void traced_free(struct traced *traced);

void traced_add_runtime(struct traced *traced, int64_t time_ns, const struct discovered *finding);

/* `site` is that of a probe. */
void traced_read(struct traced *traced, int64_t time_ns, const struct kernel_event *event,
                 const struct probe_site *site);

/* Every event until then has been read. Returns false once it has exited and waits for nothing. */
bool traced_catch_up(struct traced *traced, int64_t until_ns);

/* The last call before traced_free. `lost` is the kernel's count if the process still runs. */
void traced_finish(struct traced *traced, uint32_t lost);
