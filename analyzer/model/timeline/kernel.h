/* What the kernel can add to a timeline; see docs/kernel.md. */
#pragma once

#include <stdint.h>

/* The tables kernel_pauses and memory_calls. */
#define CAPABILITY_KERNEL "kernel"

/* The three times add up to the pause. They follow the thread that made it; while that thread
 * sleeps, the process's other threads stand in for it, the most active first. */
struct pause_cost {
    int64_t cpu_ns, runqueue_ns, blocked_ns;
    int64_t page_faults, major_faults; /* of all threads; the first includes the second */
};
