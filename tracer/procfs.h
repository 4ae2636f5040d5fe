/* What the kernel tells about a process without any privilege. A figure that it does not is -1. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "tracer/error.h"

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_STATE = 3,
    STAT_MINOR_FAULTS = 10,
    STAT_MAJOR_FAULTS = 12,
    STAT_THREADS = 20,
    STAT_START_TICKS = 22,
    STAT_EXIT_CODE = 52
};

/* A file of the kernel's; NULL if it cannot be read, or `path` is NULL. */
char *procfs_read_text(const char *path);

/* Both take NULL for the text. */
int64_t procfs_number_after(const char *text, const char *label);
const char *procfs_stat_field(const char *stat, int field);

/* The number times `unit`. One beyond PROCFS_MOST is not known, so that a few can be added up. */
#define PROCFS_MOST (INT64_C(1) << 60)
int64_t procfs_amount_after(const char *text, const char *label, int64_t unit);

/* Both are NULL if there is no such process. `entry` is a file in /proc/PID. */
char *procfs_read(pid_t pid, const char *entry);
char *procfs_name(pid_t pid);

/* The strings of "environ" or "cmdline", or NULL if that cannot be read. */
char **procfs_read_list(pid_t pid, const char *entry);

/* The process that a thread belongs to. */
pid_t procfs_process_of(pid_t thread);

/* The pid that a process sees itself as, which differs in a container. */
int64_t procfs_own_pid(pid_t pid);

/* Opens a path below `root`, a descriptor of /proc/PID/root. Links resolve as they do for PID. */
int procfs_open_in_root(int root, const char *path, int flags);

/* When it started, in clock ticks since boot. */
int64_t procfs_start_ticks(pid_t pid);
int64_t procfs_age_ns(pid_t pid);

/* What the kernel's clock is behind this process's, in a time namespace; else 0. */
int64_t procfs_clock_offset_ns(void);
