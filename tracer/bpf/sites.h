/* Matches the table of runtimes against one file. */
#pragma once

#include "tracer/bpf/runtimes.h"
#include "tracer/bpf/uprobes.h"

/* One place where a probe goes. */
struct probe_site {
    const struct runtime *runtime;
    const struct probe *probe;
    struct uprobe uprobe; /* without a cookie */
    struct site_program program;
};

struct runtime_sites {
    const struct runtime *runtime;
    /* Of struct probe_site, with the ends of pauses first so that no beginning is seen without its
     * end. NULL if this build lacks the probes. */
    GArray *sites;
};

/* Of struct runtime_sites, one for each runtime in the file; mostly none. */
GArray *sites_find(int fd);
