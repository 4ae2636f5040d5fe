/* Hides the suspend signal from a thread that was blocked in a system call.
 *
 * SA_RESTART restarts only a call that has done nothing yet and has no timeout. A sleep or a poll
 * would fail with EINTR, and a write to a pipe would return a short count. So after the pause the
 * signal's handler carries on with the call itself, and makes its result the original call's.
 * The program's own signals, and cancellation, still end the call as they always did. */
#pragma once

#include <ucontext.h>

/* For the handler of signal `number`, with every signal blocked. Calls `stop`, then finishes the
 * call that `context` was in, and calls `stop` again whenever the signal interrupts that. */
void blocked_call_finish_after(void (*stop)(const ucontext_t *context), ucontext_t *context,
                               int number);
