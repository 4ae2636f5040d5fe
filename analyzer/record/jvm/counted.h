/* Collections as a JVM's performance counters tell them.
 *
 * The counters have only the latest pause of each collector and the total, so a thread reads them
 * every few milliseconds. They fill in where nothing better is to be had: until gcscope has
 * attached, if it cannot attach, and after the last chunk of a JDK 8 that has crashed. */
#pragma once

#include "analyzer/import/jvm/heap.h"
#include "tracer/jvm/counters.h"

/* Takes over the counters. Unless `from_start`, pauses that are over already are left out.
 * `origin_ns` is CLOCK_MONOTONIC at time 0 of the timeline. */
struct counted_pauses *counted_start(struct jvm_counters *counters, bool from_start,
                                     int64_t origin_ns);
void counted_free(struct counted_pauses *counted);

/* Takes a last reading, and ends the thread. It may be called again. */
void counted_stop(struct counted_pauses *counted);

/* After counted_stop: the JVM's uptime was exactly 0 at this time of the timeline. */
void counted_set_clock(struct counted_pauses *counted, int64_t jvm_start_ns);

/* Both take the pauses that have been seen and that ended before `until_ns`. */
void counted_store(struct counted_pauses *counted, struct jvm_heap *heap, int64_t until_ns);
void counted_drop(struct counted_pauses *counted, int64_t until_ns);

/* Says so if some that were stored are not exact, or could not be told at all. */
bool counted_warn(const struct counted_pauses *counted, struct store *store, int64_t process,
                  GError **error);
