/* Finds the runtimes in the followed processes as they are loaded, and puts their probes in.
 *
 * A runtime can collect within a millisecond of being mapped, and a probe takes longer than that
 * to go in. So a real-time thread on each processor waits for the kernel's notices, and the thread
 * that mapped code that may be a runtime is held with ptrace meanwhile. Unlike SIGSTOP, that is
 * hidden from the process's parent, and ends by itself if the recorder dies. */
#pragma once

#include "tracer/bpf/files.h"

struct discovered {
    pid_t pid;
    int64_t time_ns;               /* by the recorder's CLOCK_MONOTONIC; all since then is seen */
    const struct runtime *runtime; /* NULL if the process could not be examined */
    char *program;
    char *problem;     /* why there are no probes, or NULL */
    int64_t unseen_ns; /* for which it ran on after mapping the runtime, before they were in */
    bool forked;       /* it has the runtime from its parent */
};

struct discovery *discovery_new(struct programs *programs);

/* Looks at a running process, and returns when its findings are there to take. */
void discovery_examine(struct discovery *discovery, pid_t pid);

/* Starts and stops acting on notices. Stopping also begins to take all probes out. */
bool discovery_start(struct discovery *discovery, GError **error);
void discovery_stop(struct discovery *discovery);
void discovery_free(struct discovery *discovery);

/* The oldest finding, if it is not later than `until_ns`. */
struct discovered *discovery_take(struct discovery *discovery, int64_t until_ns);
void finding_free(struct discovered *finding);

const struct probe_site *discovery_site(const struct discovery *discovery, unsigned cookie);
