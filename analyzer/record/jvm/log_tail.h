/* Follows the GC log that an attendant has turned on, through the JVM's rotations of it. */
#pragma once

#include "analyzer/import/gclog/live.h"
#include "tracer/jvm/target.h"

/* Reads what the log has so far, and stores none of it yet. */
struct log_tail *log_tail_open(const struct jvm_target *target, const char *path);
void log_tail_free(struct log_tail *tail);

/* False if the log had no line when it was opened. Else gives the two times of its first. */
bool log_tail_first_times(const struct log_tail *tail, int64_t *monotonic_ns, int64_t *uptime_ns);

/* Stores what is new. `heap` is copied as it is when the first line comes. `origin_ns` is
 * CLOCK_MONOTONIC at time 0 of its timeline. */
void log_tail_poll(struct log_tail *tail, const struct jvm_heap *heap, int64_t origin_ns);

/* Stores what is still open, and warns of what is missing. */
bool log_tail_finish(struct log_tail *tail, struct store *store, int64_t process, GError **error);
