/* A running process's end and its memory, with its cgroup's. A figure that is not known is -1. */
#pragma once

#include "tracer/procfs.h"

struct memory_reading {
    int64_t resident_bytes;
    int64_t cgroup_bytes, limit_bytes; /* of the enclosing cgroup with the tightest limit */
    int64_t cache_bytes;  /* of cgroup_bytes: file pages, which the kernel can reclaim */
    int64_t page_faults;  /* so far */
    int64_t throttled_ns; /* for which its cgroup has been denied the CPU so far */
};

/* Holds on to one process, even if its pid is used again. */
struct process_watch *process_watch_new(pid_t pid);
void process_watch_free(struct process_watch *watch);

bool process_watch_has_exited(const struct process_watch *watch);

/* The signal cannot reach a later process with the same pid. False, with errno, if it is not sent.
 */
bool process_watch_signal(const struct process_watch *watch, int signal);

/* False also while it exits, from before it lets go of its files. */
bool process_watch_has_memory(const struct process_watch *watch);

/* Whether the process has called exec since process_watch_note_program. */
void process_watch_note_program(struct process_watch *watch);
bool process_watch_has_new_program(const struct process_watch *watch);

/* As from waitpid. Of another's child it can be had until the parent collects it, and from
 * Linux 6.15 on afterwards too. */
int process_watch_status(const struct process_watch *watch);

/* False once the process has gone. */
bool process_watch_memory(const struct process_watch *watch, struct memory_reading *reading);
