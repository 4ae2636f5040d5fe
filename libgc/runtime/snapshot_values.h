/* The sections by which a snapshot carries its objects' values. Only declared members and tails of
 * bytes are written: whatever else lies in an object stays out. */
#pragma once

#include "libgc/observe/snapshot_output.h"

void put_layouts(struct snapshot_output *out);

void put_values(struct snapshot_output *out, uintptr_t object);
