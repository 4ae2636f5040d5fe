/* What SIGUSR1 would do to a Node process.
 *
 * Node opens its inspector on that signal, unless the program has called process.on("SIGUSR1"). The
 * kernel shows a handler in both cases, so the difference is read from the process's memory. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum signal_use {
    SIGNAL_OPENS_INSPECTOR,
    SIGNAL_UNHANDLED, /* it would kill the process, or do nothing */
    SIGNAL_IS_PROGRAMS,
    SIGNAL_USE_UNKNOWN, /* it has a handler, and its memory cannot be read */
};

enum signal_use node_signal_use(pid_t pid);

/* Whether the process runs Node, by the symbols of its program. */
bool node_runs_in(pid_t pid);
