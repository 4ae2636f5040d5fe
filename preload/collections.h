/* Reports Boehm's collections. It has one slot for each callback, so the observer takes the slots
 * and passes each call on to the program's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct heap_totals {
    uint64_t allocated_bytes, committed_bytes;
};

/* Before Boehm starts, if possible: it collects once as it does. */
void collections_hook(void);

/* Takes no lock, so the figures may be a moment old. */
struct heap_totals collections_totals(void);

uint64_t collections_latest(void);
bool collections_is_running_here(void);
