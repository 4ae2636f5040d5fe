/* The observer's start, and its part in the process's forks and exit. */
#pragma once

#include "preload/boehm.h"

extern _Atomic bool process_has_started;

/* Finds Boehm, sets the hooks and greets the recorder, unless that has been done. */
void process_start(void);

/* Each wrapper begins with this, before it uses `boehm`. */
static inline void process_ensure_started(void)
{
    if (UNLIKELY(!process_has_started))
        process_start();
}

/* At a sample point: starts observing a forked child, which has now shown that it does work of its
 * own. Most only go on to exec, and some rely on having a single thread until then. */
void process_wake_child(void);
