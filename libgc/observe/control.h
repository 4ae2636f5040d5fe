/* What tools ask of the program, and the thread that listens for it. */
#pragma once

#include "libgc/observe/trace.h"

/* If a recorder launched this process, fills in reader slot 0 for it and sends it the file.
 * Never waits. */
void control_greet_launcher(void);

/* Takes up the readers that are there, and starts the thread. */
void control_start(const struct trace_host *collector);

/* In a forked child: forgets the parent's readers. Returns NULL if control never started. */
const struct trace_host *control_reset(void);

/* Gives a snapshot to each reader whose settings have this ring flag. */
void control_offer_snapshots(uint32_t flag, enum snapshot_cause cause);
