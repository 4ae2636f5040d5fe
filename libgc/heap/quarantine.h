/* Under GCS_STRESS, makes a stale pointer fault: freed pages are closed and kept out of use for a
 * while, and freed lines on a page that is still in use are filled with an invalid address. */
#pragma once

#include "libgc/heap/heap.h"

/* Lines in a page, or 0 without GCS_STRESS. */
extern size_t quarantine_page_lines;

/* Also installs a SIGSEGV handler that explains such a fault. */
void quarantine_init(void);

/* Takes a run that has just been freed. */
void quarantine_add(struct line_run run);

/* Reopens the oldest runs, and passes each to `free_run`, until at most `kept_bytes` are closed. */
void quarantine_release(size_t kept_bytes, void (*free_run)(struct line_run));
