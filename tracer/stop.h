/* Holds all threads of another process still for a moment, with ptrace.
 *
 * The process gets no signal for this, and the kernel lets it run on if gcscope dies. */
#pragma once

#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

#include "tracer/error.h"

struct stopped_thread {
    pid_t id;
    pid_t own_id; /* as it knows itself, in its pid namespace */
    struct user_regs_struct registers;
};

/* `threads` is of struct stopped_thread. It is called on a thread of its own. */
typedef bool stopped_work(const GArray *threads, void *context, GError **error);

/* Stops the process, does the work, and lets it run again. Also after a failure, `pause_ns` is
 * the time from stopping the first thread to letting the last one go. */
bool while_stopped(pid_t pid, stopped_work *work, void *context, int64_t *pause_ns, GError **error);
