/* The memory that a collection itself needs: its mark stacks, logs and lists.
 *
 * A collection can neither go on without it nor back out, and a program under `ulimit -v` may have
 * used up every address by then. So untouched addresses are set aside beforehand, and are given
 * back to the kernel when it refuses a request. */
#pragma once

#include "libgc/os/os.h"

/* Zeroed. Both abort if even the addresses that were set aside do not suffice. */
void *working_memory_map(size_t bytes);
void *working_memory_resize(void *memory, size_t old_bytes, size_t bytes);

/* With the heap lock. Sets so much more aside from now on, or returns false if it cannot. */
bool working_memory_set_aside(size_t more_bytes);

/* With the heap lock. Sets aside again what has been used, as far as it can. */
void working_memory_replenish(void);
