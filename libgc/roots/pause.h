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

/* Installs the suspend signal's handler, which calls `timer_expired` if a timer sent the signal.
 * Prints the cause and returns false if it cannot. */
bool pause_init(void (*timer_expired)(const ucontext_t *context));

/* Puts the handler back if the program has reset the signal, as daemons do with all. Returns false
 * if the program has given it a handler of its own. */
bool pause_signal_is_ours(void);

/* From that handler. Calls `call`, which may be NULL, while the thread counts as stopped. */
void pause_step_aside(const ucontext_t *context, void (*call)(void *));

/* Calls `call`, which may wait for the heap lock or pause, from what may be one of the program's
 * signal handlers, such as one that forks or exits. A pause then finds the handler's stack. */
void pause_allow_signal_stack(void (*call)(void *));

/* With the heap lock, just before pause_run. Keeps a thread that is safe from running on until that
 * pause ends, so that it gets no signal. Returns false if the thread is running. */
bool pause_hold_if_safe(struct thread *thread);

/* With the heap lock. Runs `work` while every other thread is stopped, every stack is published and
 * every context is retired. `work` must not use malloc, stdio or any lock of the program's. */
void pause_run(enum suspend_reason reason, void (*work)(void *), void *argument);
