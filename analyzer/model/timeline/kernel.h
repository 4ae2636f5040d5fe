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

struct kernel_pause {
    int64_t start_ns; /* that of the pause */
    int64_t collection;
    struct pause_cost cost;
};

struct mapping_call {
    int64_t time_ns, thread;
    const char *call;   /* "mmap", "munmap" or "madvise" */
    const char *effect; /* "reserve", "commit", "decommit", "release" or NULL */
    uint64_t address;
    int64_t bytes;
    const char *detail;
};
