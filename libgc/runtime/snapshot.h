/* Taking a snapshot with as short a pause as memory allows. */
#pragma once

#include "libgc/events/snapshot.h"

/* Without the heap lock. Returns 0 once `fd` holds the whole snapshot, or else an errno value. */
int snapshot_take(int fd, enum snapshot_cause cause, bool with_values);
