/* The collection in a snapshot's clone. It watches which roots Boehm pushes, since no guess at them
 * is good enough: runtimes replace them, add to them, and mark from procedures of their own. */
#pragma once

#include <sys/types.h>

#include "libgc/events/snapshot.h"

/* Before the program has changed Boehm's settings. */
void marking_prepare(void);

/* In the clone, with the world stopped. Writes the snapshot, and exits. `tid` is the thread that
 * made the clone, and what lies below `stack_top` on its stack is the observer's own. */
__attribute__((noreturn)) void marking_run(int fd, const struct snapshot_header *header, pid_t tid,
                                           const void *stack_top);
