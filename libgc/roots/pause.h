/* Stopping the world. */
#pragma once

#include "libgc/roots/thread.h"

struct pause_totals {
    uint64_t gc_ns, longest_gc_ns, snapshot_ns;
};

/* What the threads did between the latest pause and the one before it. */
struct pause_usage {
    size_t allocating_threads, unused_context_bytes;
};

extern struct pause_totals pause_totals;
extern struct pause_usage pause_usage;

/* Installs the suspend signal's handler. Prints the cause and returns false if it cannot. */
bool pause_init(void);

/* With the heap lock. Runs `work` while every other thread is stopped, every stack is published and
 * every context is retired. `work` must not use malloc, stdio or any lock of the program's. */
void pause_run(enum suspend_reason reason, void (*work)(void *), void *argument);
