/* Takes a snapshot without collecting: the process is cloned, and the clone collects.
 *
 * So the program pauses only for the clone to be made, and its finalizers and weak links behave as
 * if nothing had happened. */
#pragma once

#include "libgc/events/snapshot.h"

/* Whether a request waits for the program's thread to reach snapshot_serve_request. */
extern _Atomic bool snapshot_is_requested;

/* On the thread that first uses Boehm. */
void snapshot_prepare(void);
void snapshot_after_fork(void);

/* As trace_host.write_snapshot. libgc/events/boehm.h has the format and the errors. */
int snapshot_take(int fd, enum snapshot_cause cause, bool with_values);

/* Calls trace_at_exit or its like, which first waits for any snapshot that is under way. */
void snapshot_offer(void (*offer)(void));

/* Where the calling thread is in no call of Boehm's. */
void snapshot_serve_request(void);

/* Whether Boehm has been told of threads. Until then it takes no lock. */
bool snapshot_boehm_has_threads(void);
