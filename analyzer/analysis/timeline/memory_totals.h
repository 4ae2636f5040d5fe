/* What a period's samples of memory, and the kernel's view of it, add up to. The summary and the
 * doctor both take their figures from here. A figure that was not recorded is NaN. */
#pragma once

#include "analyzer/analysis/timeline/period.h"

struct memory_totals {
    double samples;
    struct sums resident_bytes, cgroup_bytes, cgroup_limit_bytes;
    double throttled_ns, page_faults; /* within the period */
    /* As the collector saw the machine or the container. */
    double peak_load_share, least_load_limit_bytes;
};

bool memory_totals_of(const struct period *period, struct memory_totals *totals, GError **error);

/* The collector's pauses that the kernel watched. */
struct kernel_totals {
    struct sums watched_ns, cpu_ns, runqueue_ns, blocked_ns, page_faults, major_faults;
    double blocked_after_suspension_ns; /* beyond the wait for other threads to stop */
};

bool kernel_totals_of(const struct period *period, struct kernel_totals *totals, GError **error);

struct mapping_totals {
    double calls, mapped_bytes, unmapped_bytes, discarded_bytes;
};

bool mapping_totals_of(const struct period *period, struct mapping_totals *totals, GError **error);
