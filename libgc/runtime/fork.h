/* Gives the child of a fork a heap that it can go on using.
 *
 * The forking thread takes all the library's locks, so that nothing is half done in the child. The
 * program's own fork handlers may wait for threads that need those locks, so ours are registered
 * when the library is loaded: the earliest to be registered is the last to run. */
#pragma once

#include <pthread.h>
#include <ucontext.h>

/* Held while the collector starts, and across a fork. */
extern pthread_mutex_t start_lock;

/* For the suspend signal's handler, when a timer has sent that signal. */
void fork_on_timer(const ucontext_t *context);
