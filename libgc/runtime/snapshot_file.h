/* Writing a .gcsnap. */
#pragma once

#include "libgc/events/snapshot.h"

/* In a pause, or in a clone made in one. Changes nothing that a collection depends on. Fills in
 * the header's format fields and its object count. Returns 0 or an errno value. */
int snapshot_write(int fd, struct snapshot_header header, bool with_values);
