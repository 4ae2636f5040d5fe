/* Ends the process when the program's last thread has ended.
 *
 * The C library does that when no thread is left, which the collector's own threads prevent. */
#pragma once

/* Starts watching for that once the calling thread has ended. Until then there is no need. The
 * program's exit handlers then run on a thread of ours, which `attach` makes fit to use the heap.
 */
void last_thread_watch_after_self(int (*attach)(void));
